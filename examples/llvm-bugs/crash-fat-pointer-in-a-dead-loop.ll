; `codegenprepare` cuts the loop off, and the lowering of fat pointers crashes on what is left.

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wide = sext i32 5 to i64
  %skips = icmp ne i64 %wide, 0
  br i1 %skips, label %done, label %before
before:
  br label %loop
loop:
  %i = phi i32 [ 0, %before ], [ %next, %body ]
  %last = phi i32 [ %id, %before ], [ %x, %body ]
  %goes = icmp ult i32 %i, %id
  br i1 %goes, label %body, label %after
body:
  %p = getelementptr i32, ptr addrspace(7) zeroinitializer, i32 %i
  %x = load i32, ptr addrspace(7) %p
  %next = add i32 %i, 1
  br label %loop
after:
  br label %done
done:
  %y = phi i32 [ 3, %0 ], [ %last, %after ]
  store i32 %y, ptr addrspace(1) %out
  ret void
}
