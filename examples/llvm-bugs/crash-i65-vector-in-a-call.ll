; llc stops with "Do not know how to expand this operator's operand!".

define internal double @f0(i32 %item, ptr addrspace(1) %row, <2 x i65> %a0, float %a1, i8 %a2, i8 %a3) noinline {
entry:
  ret double zeroinitializer
}

define amdgpu_kernel void @kernel0(ptr addrspace(1) %out, ptr addrspace(1) %ints) "amdgpu-flat-work-group-size"="1,4" {
entry:
  %v4 = load <2 x i128>, ptr addrspace(1) %ints, align 8
  %v5 = trunc <2 x i128> %v4 to <2 x i65>
  %v13 = call double @f0(i32 0, ptr addrspace(1) %out, <2 x i65> %v5, float zeroinitializer, i8 0, i8 0)
  ret void
}
