; The load-store vectorizer merges the two loads, so that `flat_load_dwordx4 v[1:4], v[1:2]` reads the vector from
; in + 4x, not from in + 16x.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %x = and i32 %id, 1
  %c = icmp ult i32 %x, 65536
  br i1 %c, label %one, label %mid
one:
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %x
  %a = load i32, ptr addrspace(1) %p
  br label %mid
mid:
  %m = phi i32 [%a, %one], [0, %entry]
  %d = icmp ult i32 %x, 9358
  br i1 %d, label %four, label %end
four:
  %q = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %x
  %v = load <4 x i32>, ptr addrspace(1) %q
  %b = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %v)
  br label %end
end:
  %n = phi i32 [%b, %four], [0, %mid]
  %s = add i32 %m, %n
  %o = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %s, ptr addrspace(1) %o
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.vector.reduce.add.v4i32(<4 x i32>)
