; The registers of an image's compare-and-swap hold the new value first, as a buffer's do.
define amdgpu_kernel void @kernel0(ptr addrspace(1) %texels, ptr addrspace(1) %out) {
  %address = ptrtoint ptr addrspace(1) %texels to i64
  %base = lshr i64 %address, 8
  %low = trunc i64 %base to i32
  %top = lshr i64 %base, 32
  %high = trunc i64 %top to i32
  %format = or i32 %high, 272629760
  %first = insertelement <8 x i32> <i32 0, i32 0, i32 7, i32 -2147482844, i32 57344, i32 0, i32 0, i32 0>, i32 %low, i32 0
  %image = insertelement <8 x i32> %first, i32 %format, i32 1
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %old = call i32 @llvm.amdgcn.image.atomic.cmpswap.1d.i32.i32(i32 100, i32 3, i32 %x, <8 x i32> %image, i32 0, i32 0)
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %x
  store i32 %old, ptr addrspace(1) %slot
  ret void
}
