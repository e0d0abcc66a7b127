; GlobalISel finds no register bank for a token.

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) convergent {
  %token = call token @llvm.experimental.convergence.entry()
  %y = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x) [ "convergencectrl"(token %token) ]
  store i32 %y, ptr addrspace(1) %out
  ret void
}
