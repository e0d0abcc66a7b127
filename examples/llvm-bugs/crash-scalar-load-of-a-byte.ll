; Only later processors can do it. It aborts in type legalization, with no diagnostic.

define amdgpu_ps void @k(<4 x i32> inreg %buffer, ptr addrspace(1) %out) {
  %y = call i8 @llvm.amdgcn.s.buffer.load.i8(<4 x i32> %buffer, i32 0, i32 0)
  store i8 %y, ptr addrspace(1) %out
  ret void
}
