; With -global-isel llc cannot select the G_PHI of a lane mask that this uniform switch leads to.

define amdgpu_kernel void @kernel0(ptr addrspace(1) %ints, ptr addrspace(1) %out) {
entry:
  %v2 = load i8, ptr addrspace(1) %ints, align 8
  %v5 = load i32, ptr addrspace(1) %ints, align 8
  switch i8 %v2, label %case7 [ i8 2, label %case6 i8 5, label %case7 i8 0, label %case8 i8 3, label %join9 ]
case6:
  br label %join9
case7:
  br label %join9
case8:
  br label %join9
join9:
  %v16 = phi i32 [ %v5, %entry ], [ %v5, %case6 ], [ zeroinitializer, %case7 ], [ %v5, %case8 ]
  store i32 %v16, ptr addrspace(1) %out, align 4
  ret void
}
