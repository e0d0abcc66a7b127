; llc makes an invalid bitcast of the <8 x i9> that the loop carries, and aborts.

define amdgpu_kernel void @kernel0(ptr addrspace(1) %out) {
entry:
  br label %loop6
loop6:
  %v10 = phi i32 [ 0, %entry ], [ %v17, %loop6 ]
  %v11 = phi <8 x i9> [ zeroinitializer, %entry ], [ %v16, %loop6 ]
  %v13 = insertelement <8 x i9> <i9 147, i9 3, i9 8, i9 178, i9 6, i9 -145, i9 -16, i9 0>, i9 0, i32 7
  %v16 = xor <8 x i9> %v11, %v13
  %v17 = add i32 %v10, 1
  %v18 = icmp ult i32 %v10, 3
  br i1 %v18, label %loop6, label %exit9
exit9:
  %v20 = zext <8 x i9> %v16 to <8 x i16>
  store <8 x i16> %v20, ptr addrspace(1) %out, align 16
  ret void
}
