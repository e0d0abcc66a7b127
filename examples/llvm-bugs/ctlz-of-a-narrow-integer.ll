; The count and the select become one `v_ffbh_u32` of the widened value, which counts 16 zeros too many.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i16, ptr addrspace(1) %in, i32 %id
  %x = load i16, ptr addrspace(1) %slot
  %n = call i16 @llvm.ctlz.i16(i16 %x, i1 false)
  %zero = icmp eq i16 %x, 0
  %y = select i1 %zero, i16 -1, i16 %n
  store i16 %y, ptr addrspace(1) %out
  ret void
}
