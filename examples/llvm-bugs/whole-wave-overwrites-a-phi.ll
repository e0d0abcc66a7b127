; The zero of the phi and the zero of an address share a register, which whole-wave mode then overwrites in all lanes.

@first = addrspace(1) global float 1.5
@second = addrspace(1) global float 2.0

define amdgpu_ps float @k(i32 %id) {
start:
  %a = load volatile float, ptr addrspace(1) @first
  %is_low = icmp ult i32 %id, 2
  br i1 %is_low, label %low, label %end
low:
  %b = load volatile float, ptr addrspace(1) @second
  %sum = fadd float %a, %b
  %whole = call float @llvm.amdgcn.strict.wwm.f32(float %sum)
  br label %end
end:
  %y = phi float [ %whole, %low ], [ 0.0, %start ]
  ret float %y
}
