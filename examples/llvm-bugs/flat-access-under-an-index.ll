; M0 still holds the index of `v_movreld_b32` when a flat load reaches LDS, and there M0 is the limit.

@lds = internal addrspace(3) global [64 x i8] poison

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %index, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %slot
  %all = insertelement <8 x i32> zeroinitializer, i32 %x, i32 %index
  store <8 x i32> %all, ptr addrspace(1) %out
  %cell = getelementptr inbounds i8, ptr addrspace(3) @lds, i32 %x
  %flat = addrspacecast ptr addrspace(3) %cell to ptr
  store volatile i8 1, ptr %flat
  ret void
}
