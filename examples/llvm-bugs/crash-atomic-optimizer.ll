; `si-fix-sgpr-copies` crashes on what the atomic optimizer makes of this.

@cells = internal addrspace(1) global [5 x [340 x i8]] zeroinitializer, align 4

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %cell = getelementptr inbounds [340 x i8], ptr addrspace(1) @cells, i32 %group
  store i32 0, ptr addrspace(1) %cell
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %old = atomicrmw add ptr addrspace(1) %cell, i32 0 syncscope("agent") seq_cst
  ret void
}
