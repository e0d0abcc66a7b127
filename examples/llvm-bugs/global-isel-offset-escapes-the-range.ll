; The constant goes into the scalar offset of `buffer_load_dword`, which the range check leaves out. The load is past
; the 16 bytes of its descriptor, and should give 0.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %address = ptrtoint ptr addrspace(1) %in to i64
  %halves = insertelement <2 x i64> <i64 0, i64 686095255732240>, i64 %address, i32 0
  %words = bitcast <2 x i64> %halves to <4 x i32>
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %offset = add i32 %id, 5000
  %y = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %words, i32 %offset, i32 0)
  store i32 %y, ptr addrspace(1) %out
  ret void
}
