; ModuleID = 'reduce.cl'
source_filename = "reduce.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

@reduce.partial = internal unnamed_addr addrspace(3) global [256 x i32] undef, align 4

; Function Attrs: convergent mustprogress nofree norecurse nounwind willreturn
define protected amdgpu_kernel void @reduce(ptr addrspace(1) noundef writeonly align 4 captures(none) %sums, ptr addrspace(1) noundef readonly align 4 captures(none) %in) local_unnamed_addr #0 !dbg !13 !kernel_arg_addr_space !16 !kernel_arg_access_qual !17 !kernel_arg_type !18 !kernel_arg_base_type !18 !kernel_arg_type_qual !19 !reqd_work_group_size !20 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !21
  %1 = tail call i32 @llvm.amdgcn.workgroup.id.x(), !dbg !24
  %2 = tail call align 4 dereferenceable(64) ptr addrspace(4) @llvm.amdgcn.dispatch.ptr(), !dbg !24
  %3 = getelementptr inbounds nuw i8, ptr addrspace(4) %2, i64 4, !dbg !24
  %4 = load i16, ptr addrspace(4) %3, align 4, !dbg !24, !tbaa !25
  %5 = zext i16 %4 to i32, !dbg !24
  %6 = mul i32 %1, %5, !dbg !24
  %7 = add i32 %6, %0, !dbg !24
  %8 = zext i32 %7 to i64, !dbg !24
  %9 = tail call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr(), !dbg !24
  %10 = getelementptr inbounds nuw i8, ptr addrspace(4) %9, i64 40, !dbg !24
  %11 = load i64, ptr addrspace(4) %10, align 8, !dbg !24, !tbaa !27
  %12 = getelementptr i32, ptr addrspace(1) %in, i64 %11, !dbg !29
  %arrayidx.i = getelementptr i32, ptr addrspace(1) %12, i64 %8, !dbg !29
  %13 = load i32, ptr addrspace(1) %arrayidx.i, align 4, !dbg !29, !tbaa !9, !amdgpu.noclobber !15
  %arrayidx2.i = getelementptr inbounds nuw i32, ptr addrspace(3) @reduce.partial, i32 %0, !dbg !30
  store i32 %13, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !31, !tbaa !9
  fence syncscope("workgroup") release, !dbg !32
  tail call void @llvm.amdgcn.s.barrier(), !dbg !32
  fence syncscope("workgroup") acquire, !dbg !32
  %cmp4.i = icmp samesign ult i32 %0, 128, !dbg !33
  br i1 %cmp4.i, label %if.then.i, label %if.end.i, !dbg !33

if.then.i:                                        ; preds = %entry
  %gep = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx2.i, i32 512
  %14 = load i32, ptr addrspace(3) %gep, align 4, !dbg !34, !tbaa !9
  %15 = load i32, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  %add10.i = add i32 %15, %14, !dbg !35
  store i32 %add10.i, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  br label %if.end.i, !dbg !36

if.end.i:                                         ; preds = %if.then.i, %entry
  fence syncscope("workgroup") release, !dbg !37
  tail call void @llvm.amdgcn.s.barrier(), !dbg !37
  fence syncscope("workgroup") acquire, !dbg !37
  %cmp4.i.1 = icmp samesign ult i32 %0, 64, !dbg !33
  br i1 %cmp4.i.1, label %if.then.i.1, label %if.end.i.1, !dbg !33

if.then.i.1:                                      ; preds = %if.end.i
  %gep.1 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx2.i, i32 256
  %16 = load i32, ptr addrspace(3) %gep.1, align 4, !dbg !34, !tbaa !9
  %17 = load i32, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  %add10.i.1 = add i32 %17, %16, !dbg !35
  store i32 %add10.i.1, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  br label %if.end.i.1, !dbg !36

if.end.i.1:                                       ; preds = %if.then.i.1, %if.end.i
  fence syncscope("workgroup") release, !dbg !37
  tail call void @llvm.amdgcn.s.barrier(), !dbg !37
  fence syncscope("workgroup") acquire, !dbg !37
  %cmp4.i.2 = icmp samesign ult i32 %0, 32, !dbg !33
  br i1 %cmp4.i.2, label %if.then.i.2, label %if.end.i.2, !dbg !33

if.then.i.2:                                      ; preds = %if.end.i.1
  %gep.2 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx2.i, i32 128
  %18 = load i32, ptr addrspace(3) %gep.2, align 4, !dbg !34, !tbaa !9
  %19 = load i32, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  %add10.i.2 = add i32 %19, %18, !dbg !35
  store i32 %add10.i.2, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  br label %if.end.i.2, !dbg !36

if.end.i.2:                                       ; preds = %if.then.i.2, %if.end.i.1
  fence syncscope("workgroup") release, !dbg !37
  tail call void @llvm.amdgcn.s.barrier(), !dbg !37
  fence syncscope("workgroup") acquire, !dbg !37
  %cmp4.i.3 = icmp samesign ult i32 %0, 16, !dbg !33
  br i1 %cmp4.i.3, label %if.then.i.3, label %if.end.i.3, !dbg !33

if.then.i.3:                                      ; preds = %if.end.i.2
  %gep.3 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx2.i, i32 64
  %20 = load i32, ptr addrspace(3) %gep.3, align 4, !dbg !34, !tbaa !9
  %21 = load i32, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  %add10.i.3 = add i32 %21, %20, !dbg !35
  store i32 %add10.i.3, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  br label %if.end.i.3, !dbg !36

if.end.i.3:                                       ; preds = %if.then.i.3, %if.end.i.2
  fence syncscope("workgroup") release, !dbg !37
  tail call void @llvm.amdgcn.s.barrier(), !dbg !37
  fence syncscope("workgroup") acquire, !dbg !37
  %cmp4.i.4 = icmp samesign ult i32 %0, 8, !dbg !33
  br i1 %cmp4.i.4, label %if.then.i.4, label %if.end.i.4, !dbg !33

if.then.i.4:                                      ; preds = %if.end.i.3
  %gep.4 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx2.i, i32 32
  %22 = load i32, ptr addrspace(3) %gep.4, align 4, !dbg !34, !tbaa !9
  %23 = load i32, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  %add10.i.4 = add i32 %23, %22, !dbg !35
  store i32 %add10.i.4, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  br label %if.end.i.4, !dbg !36

if.end.i.4:                                       ; preds = %if.then.i.4, %if.end.i.3
  fence syncscope("workgroup") release, !dbg !37
  tail call void @llvm.amdgcn.s.barrier(), !dbg !37
  fence syncscope("workgroup") acquire, !dbg !37
  %cmp4.i.5 = icmp samesign ult i32 %0, 4, !dbg !33
  br i1 %cmp4.i.5, label %if.then.i.5, label %if.end.i.5, !dbg !33

if.then.i.5:                                      ; preds = %if.end.i.4
  %gep.5 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx2.i, i32 16
  %24 = load i32, ptr addrspace(3) %gep.5, align 4, !dbg !34, !tbaa !9
  %25 = load i32, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  %add10.i.5 = add i32 %25, %24, !dbg !35
  store i32 %add10.i.5, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  br label %if.end.i.5, !dbg !36

if.end.i.5:                                       ; preds = %if.then.i.5, %if.end.i.4
  fence syncscope("workgroup") release, !dbg !37
  tail call void @llvm.amdgcn.s.barrier(), !dbg !37
  fence syncscope("workgroup") acquire, !dbg !37
  %cmp4.i.6 = icmp samesign ult i32 %0, 2, !dbg !33
  br i1 %cmp4.i.6, label %if.then.i.6, label %if.end.i.6, !dbg !33

if.then.i.6:                                      ; preds = %if.end.i.5
  %gep.6 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx2.i, i32 8
  %26 = load i32, ptr addrspace(3) %gep.6, align 4, !dbg !34, !tbaa !9
  %27 = load i32, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  %add10.i.6 = add i32 %27, %26, !dbg !35
  store i32 %add10.i.6, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  br label %if.end.i.6, !dbg !36

if.end.i.6:                                       ; preds = %if.then.i.6, %if.end.i.5
  fence syncscope("workgroup") release, !dbg !37
  tail call void @llvm.amdgcn.s.barrier(), !dbg !37
  fence syncscope("workgroup") acquire, !dbg !37
  %cmp4.i.7 = icmp eq i32 %0, 0, !dbg !33
  br i1 %cmp4.i.7, label %if.then.i.7, label %if.end.i.7, !dbg !33

if.then.i.7:                                      ; preds = %if.end.i.6
  %28 = load <2 x i32>, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  %29 = extractelement <2 x i32> %28, i64 0, !dbg !35
  %30 = extractelement <2 x i32> %28, i64 1, !dbg !35
  %add10.i.7 = add i32 %29, %30, !dbg !35
  store i32 %add10.i.7, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !35, !tbaa !9
  br label %if.end.i.7, !dbg !36

if.end.i.7:                                       ; preds = %if.then.i.7, %if.end.i.6
  fence syncscope("workgroup") release, !dbg !37
  tail call void @llvm.amdgcn.s.barrier(), !dbg !37
  fence syncscope("workgroup") acquire, !dbg !37
  %cmp11.i = icmp eq i32 %0, 0, !dbg !38
  br i1 %cmp11.i, label %if.then13.i, label %__clang_ocl_kern_imp_reduce.exit, !dbg !38

if.then13.i:                                      ; preds = %if.end.i.7
  %31 = zext i32 %1 to i64
  %arrayidx15.i = getelementptr inbounds nuw i32, ptr addrspace(1) %sums, i64 %31
  %32 = load i32, ptr addrspace(3) @reduce.partial, align 4, !dbg !39, !tbaa !9
  store i32 %32, ptr addrspace(1) %arrayidx15.i, align 4, !dbg !40, !tbaa !9
  br label %__clang_ocl_kern_imp_reduce.exit, !dbg !41

__clang_ocl_kern_imp_reduce.exit:                 ; preds = %if.end.i.7, %if.then13.i
  ret void, !dbg !42
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef align 4 ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr() #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef nonnull align 4 ptr addrspace(4) @llvm.amdgcn.dispatch.ptr() #2

; Function Attrs: convergent mustprogress nocallback nofree nounwind willreturn
declare void @llvm.amdgcn.s.barrier() #3

attributes #0 = { convergent mustprogress nofree norecurse nounwind willreturn "amdgpu-flat-work-group-size"="256,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline convergent mustprogress nofree norecurse nounwind willreturn "amdgpu-flat-work-group-size"="256,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="false" }
attributes #2 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #3 = { convergent mustprogress nocallback nofree nounwind willreturn }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6}
!opencl.ocl.version = !{!7}
!llvm.ident = !{!8}
!llvm.errno.tbaa = !{!9}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "reduce.cl", directory: ".", checksumkind: CSK_MD5, checksum: "f55717f151eb5a54bcff20762c87a941")
!2 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!3 = !{i32 7, !"Dwarf Version", i32 5}
!4 = !{i32 2, !"Debug Info Version", i32 3}
!5 = !{i32 1, !"wchar_size", i32 4}
!6 = !{i32 8, !"PIC Level", i32 2}
!7 = !{i32 1, i32 2}
!8 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!9 = !{!10, !10, i64 0}
!10 = !{!"int", !11, i64 0}
!11 = !{!"omnipotent char", !12, i64 0}
!12 = !{!"Simple C/C++ TBAA"}
!13 = distinct !DISubprogram(name: "reduce", scope: !1, file: !1, line: 5, type: !14, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!14 = !DISubroutineType(types: !15)
!15 = !{}
!16 = !{i32 1, i32 1}
!17 = !{!"none", !"none"}
!18 = !{!"uint*", !"uint*"}
!19 = !{!"", !"const"}
!20 = !{i32 256, i32 1, i32 1}
!21 = !DILocation(line: 8, column: 15, scope: !22, inlinedAt: !23)
!22 = distinct !DISubprogram(name: "reduce", scope: !1, file: !1, line: 5, type: !14, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!23 = distinct !DILocation(line: 6, column: 1, scope: !13)
!24 = !DILocation(line: 10, column: 22, scope: !22, inlinedAt: !23)
!25 = !{!26, !26, i64 0}
!26 = !{!"short", !11, i64 0}
!27 = !{!28, !28, i64 0}
!28 = !{!"long", !11, i64 0}
!29 = !DILocation(line: 10, column: 19, scope: !22, inlinedAt: !23)
!30 = !DILocation(line: 10, column: 5, scope: !22, inlinedAt: !23)
!31 = !DILocation(line: 10, column: 17, scope: !22, inlinedAt: !23)
!32 = !DILocation(line: 11, column: 5, scope: !22, inlinedAt: !23)
!33 = !DILocation(line: 13, column: 16, scope: !22, inlinedAt: !23)
!34 = !DILocation(line: 14, column: 28, scope: !22, inlinedAt: !23)
!35 = !DILocation(line: 14, column: 25, scope: !22, inlinedAt: !23)
!36 = !DILocation(line: 14, column: 13, scope: !22, inlinedAt: !23)
!37 = !DILocation(line: 15, column: 9, scope: !22, inlinedAt: !23)
!38 = !DILocation(line: 17, column: 12, scope: !22, inlinedAt: !23)
!39 = !DILocation(line: 18, column: 33, scope: !22, inlinedAt: !23)
!40 = !DILocation(line: 18, column: 31, scope: !22, inlinedAt: !23)
!41 = !DILocation(line: 18, column: 9, scope: !22, inlinedAt: !23)
!42 = !DILocation(line: 19, column: 1, scope: !13)
!43 = !DILocation(line: 8, column: 15, scope: !22)
!44 = !DILocation(line: 10, column: 22, scope: !22)
!45 = !DILocation(line: 10, column: 19, scope: !22)
!46 = !DILocation(line: 10, column: 5, scope: !22)
!47 = !DILocation(line: 10, column: 17, scope: !22)
!48 = !DILocation(line: 11, column: 5, scope: !22)
!49 = !DILocation(line: 13, column: 16, scope: !22)
!50 = !DILocation(line: 14, column: 28, scope: !22)
!51 = !DILocation(line: 14, column: 25, scope: !22)
!52 = !DILocation(line: 14, column: 13, scope: !22)
!53 = !DILocation(line: 15, column: 9, scope: !22)
!54 = !DILocation(line: 17, column: 12, scope: !22)
!55 = !DILocation(line: 18, column: 33, scope: !22)
!56 = !DILocation(line: 18, column: 31, scope: !22)
!57 = !DILocation(line: 18, column: 9, scope: !22)
!58 = !DILocation(line: 19, column: 1, scope: !22)
