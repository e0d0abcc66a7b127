; A counter in GDS, a table behind a 32-bit constant pointer, and an integer of 200 bits.
;
; RUN: verify {} {--against=llc,--seed=1} --mcpu {tahiti,fiji,gfx900} --mtriple amdgcn-mesa-mesa3d --local 1 --arg u32[3] --arg u32[8]=iota
; BUFFER 0: [12, 5, 25][i]

@counter = internal addrspace(2) global i32 undef, align 4

define amdgpu_kernel void @count(ptr addrspace(1) %out, ptr addrspace(6) %table) {
  %fifth = getelementptr inbounds i32, ptr addrspace(6) %table, i32 5
  %five = load i32, ptr addrspace(6) %fifth
  %junk = atomicrmw xchg ptr addrspace(2) @counter, i32 7 monotonic
  %seven = atomicrmw add ptr addrspace(2) @counter, i32 %five monotonic
  %twelve = atomicrmw add ptr addrspace(2) @counter, i32 %five monotonic
  %long = zext i32 %five to i200
  %high = shl i200 %long, 90
  %square = mul i200 %high, %high
  %back = lshr i200 %square, 180
  %low = trunc i200 %back to i32
  %a = insertelement <3 x i32> poison, i32 %twelve, i32 0
  %b = insertelement <3 x i32> %a, i32 %five, i32 1
  %c = insertelement <3 x i32> %b, i32 %low, i32 2
  store <3 x i32> %c, ptr addrspace(1) %out, align 4
  ret void
}
