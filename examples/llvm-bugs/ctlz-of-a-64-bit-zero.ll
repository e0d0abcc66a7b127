; The select is dropped for a `v_min_u32` with 64, but the count of the low half has wrapped from -1 to 31 by then.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %x = load i64, ptr addrspace(1) %in, align 1
  %n = call i64 @llvm.ctlz.i64(i64 %x, i1 true)
  %some = icmp ne i64 %x, 0
  %y = select i1 %some, i64 %n, i64 64
  store i64 %y, ptr addrspace(1) %out
  ret void
}
