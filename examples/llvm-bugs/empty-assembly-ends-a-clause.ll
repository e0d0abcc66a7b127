; The empty statement is counted as an instruction between the first load and the store. With XNACK on, the three are
; one clause, whose last load overwrites the address of the first.

@lds = internal addrspace(3) global [16 x i8] poison, align 4

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(4) %in) "amdgpu-flat-work-group-size"="1,4" {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr inbounds [32 x i8], ptr addrspace(1) %out, i32 %id
  %near = getelementptr inbounds i64, ptr addrspace(4) %in, i32 %id
  %cell = getelementptr inbounds [4 x i8], ptr addrspace(3) @lds, i32 %id
  %far = getelementptr inbounds i8, ptr addrspace(4) %near, i32 40
  %first = load i32, ptr addrspace(4) %far, align 8
  store i32 %first, ptr addrspace(3) %cell
  %flipped = xor i32 %group, 4
  %same = call i32 asm "", "=v,0"(i32 %flipped)
  %third = getelementptr inbounds i8, ptr addrspace(1) %row, i32 8
  store i32 %same, ptr addrspace(1) %third
  %last = load i32, ptr addrspace(4) %near, align 8
  store i32 %last, ptr addrspace(1) %row
  ret void
}
