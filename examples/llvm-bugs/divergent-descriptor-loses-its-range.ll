; The descriptor differs between lanes, so the load becomes an `addr64` one, which has no range check. Lane 1 should get
; 0.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %whole = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %in, i16 0, i64 64, i32 159744)
  %part = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %in, i16 0, i64 16, i32 159744)
  %first = icmp eq i32 %id, 0
  %buffer = select i1 %first, ptr addrspace(7) %whole, ptr addrspace(7) %part
  %far = getelementptr i32, ptr addrspace(7) %buffer, i32 8
  %y = load i32, ptr addrspace(7) %far
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %y, ptr addrspace(1) %to
  ret void
}
