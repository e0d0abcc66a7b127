; A scalar load can corrupt VCCZ here. It is in flight when VCC is written, and VCC is not written again after the wait.

@copy = internal addrspace(1) global i32 0

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, <2 x i32> %other) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = load i32, ptr addrspace(1) %in
  store i32 %first, ptr addrspace(1) @copy
  %later = icmp ne i32 %id, 0
  br i1 %later, label %some, label %all
some:
  br label %all
all:
  %x = phi i32 [ %id, %0 ], [ 8388608, %some ]
  %again = load i32, ptr addrspace(1) %in
  %odd = trunc i32 %again to i1
  br i1 %odd, label %change, label %done
change:
  %pair = insertelement <2 x i32> <i32 100, i32 200>, i32 %x, i32 0
  %changed = xor <2 x i32> %pair, <i32 100, i32 200>
  br label %done
done:
  %y = phi <2 x i32> [ %other, %all ], [ %changed, %change ]
  store <2 x i32> %y, ptr addrspace(1) %out
  ret void
}
