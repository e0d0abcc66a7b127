; The mask of 64 lanes is copied to one SGPR.

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %a, i32 %b) {
  %one = icmp ugt i32 %a, 7
  %other = icmp ugt i32 %b, 9
  %both = and i1 %one, %other
  %y = call i32 @llvm.amdgcn.icmp.i32.i1(i1 %both, i1 false, i32 33)
  store i32 %y, ptr addrspace(1) %out
  ret void
}
