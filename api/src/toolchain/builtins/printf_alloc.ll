
; Room for one record in the buffer of printf, or null. The buffer starts with the bytes used and its capacity.
define weak_odr hidden ptr addrspace(1) @__printf_alloc(i32 %bytes) alwaysinline {
start:
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %argument = getelementptr i8, ptr addrspace(4) %hidden, i64 72
  %buffer = load ptr addrspace(1), ptr addrspace(4) %argument, align 4
  %capacity.at = getelementptr i8, ptr addrspace(1) %buffer, i64 4
  %capacity = load i32, ptr addrspace(1) %capacity.at, align 4
  %before = load atomic i32, ptr addrspace(1) %buffer syncscope("agent") monotonic, align 4
  %is.full = icmp ugt i32 %before, %capacity
  %taken = select i1 %is.full, i32 0, i32 %bytes
  %used = atomicrmw add ptr addrspace(1) %buffer, i32 %taken syncscope("agent") monotonic, align 4
  %first = add i32 %used, 8
  %end = add i32 %first, %bytes
  %fits = icmp ule i32 %end, %capacity
  %offset = zext i32 %first to i64
  %record = getelementptr i8, ptr addrspace(1) %buffer, i64 %offset
  %result = select i1 %fits, ptr addrspace(1) %record, ptr addrspace(1) null
  ret ptr addrspace(1) %result
}
