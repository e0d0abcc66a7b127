; Two dwords and the status become a load of three, whose status lies in the fourth register. The third is stored.

define amdgpu_ps void @k(<4 x i32> inreg %buffer, ptr addrspace(1) %out) {
  %both = call { <2 x i32>, i32 } @llvm.amdgcn.raw.buffer.load.sl_v2i32i32s(<4 x i32> %buffer, i32 0, i32 0, i32 0)
  store { <2 x i32>, i32 } %both, ptr addrspace(1) %out
  ret void
}
