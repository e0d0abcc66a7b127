; `s_movrels_b64` counts M0 in dwords, and gets the index of the element.

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %index) {
  %y = extractelement <8 x i64> <i64 10, i64 11, i64 12, i64 13, i64 14, i64 15, i64 16, i64 17>, i32 %index
  store i64 %y, ptr addrspace(1) %out
  ret void
}
