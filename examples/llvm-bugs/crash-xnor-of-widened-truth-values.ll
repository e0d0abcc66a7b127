; The two extensions become an `xnor` with an operand of the wrong register class.

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %less = icmp slt i32 %x, 1602971337
  %ones = sext i1 %less to i64
  %one = zext i1 %less to i64
  %other = xor i64 %ones, %one
  %y = xor i64 %other, -1
  store i64 %y, ptr addrspace(1) %out
  ret void
}
