; `llc -global-isel -mtriple=amdgcn-- -mcpu=gfx600` does not finish, and takes ever more memory.

define amdgpu_kernel void @k(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i128, ptr addrspace(1) %data, i32 %id
  %wide = load i128, ptr addrspace(1) %slot
  %x = trunc i128 %wide to i65
  %count = zext i32 %id to i65
  %shifted = shl i65 %x, %count
  %y = zext i65 %shifted to i128
  store i128 %y, ptr addrspace(1) %slot
  ret void
}
