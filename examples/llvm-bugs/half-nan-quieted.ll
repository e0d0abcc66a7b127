; A `select` keeps the bits of a signalling NaN. Before gfx8 the half goes through `v_cvt_f32_f16`, which quiets it. For
; the same reason a loop that expands `atomicrmw fadd <2 x half>` never ends on such a value.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr half, ptr addrspace(1) %in, i32 %id
  %x = load half, ptr addrspace(1) %slot
  %c = icmp eq i32 %id, 0
  %y = select i1 %c, half %x, half 1.0
  store half %y, ptr addrspace(1) %out
  ret void
}
