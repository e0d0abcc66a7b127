; `llc -mtriple=amdgcn-- -mcpu=gfx704` does not finish: the vectorizer makes a load depend on itself.

define i32 @f(ptr addrspace(3) %cell) {
  %second = getelementptr inbounds i8, ptr addrspace(3) %cell, i32 4
  %x = load i32, ptr addrspace(3) %second, align 4
  %minus = sub i32 0, %x
  %away = getelementptr i8, ptr addrspace(3) %cell, i32 %x
  %back = getelementptr i8, ptr addrspace(3) %away, i32 %minus
  %y = load i32, ptr addrspace(3) %back, align 8
  ret i32 %y
}
