; ModuleID = 'transpose.cl'
source_filename = "transpose.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

@transpose.tile = internal unnamed_addr addrspace(3) global [32 x [33 x i32]] undef, align 4

; Function Attrs: convergent mustprogress nofree norecurse nounwind willreturn
define protected amdgpu_kernel void @transpose(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef readonly align 4 captures(none) %in, i32 noundef %width, i32 noundef %height) local_unnamed_addr #0 !dbg !13 !kernel_arg_addr_space !16 !kernel_arg_access_qual !17 !kernel_arg_type !18 !kernel_arg_base_type !18 !kernel_arg_type_qual !19 !reqd_work_group_size !20 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !21
  %1 = tail call i32 @llvm.amdgcn.workitem.id.y(), !dbg !24
  %2 = tail call i32 @llvm.amdgcn.workgroup.id.x(), !dbg !25
  %conv4.i = shl i32 %2, 5, !dbg !25
  %3 = tail call i32 @llvm.amdgcn.workgroup.id.y(), !dbg !26
  %conv7.i = shl i32 %3, 5, !dbg !26
  %add.i = add i32 %conv7.i, %1
  %add11.i = add i32 %conv4.i, %0
  %invariant.gep = getelementptr inbounds nuw [33 x i32], ptr addrspace(3) @transpose.tile, i32 %1, !dbg !27
  %invariant.gep1 = getelementptr inbounds nuw i32, ptr addrspace(3) %invariant.gep, i32 %0, !dbg !27
  %mul10.i = mul i32 %add.i, %width, !dbg !28
  %add12.i = add i32 %add11.i, %mul10.i, !dbg !29
  %idxprom.i = zext i32 %add12.i to i64, !dbg !30
  %arrayidx.i = getelementptr inbounds nuw i32, ptr addrspace(1) %in, i64 %idxprom.i, !dbg !30
  %4 = load i32, ptr addrspace(1) %arrayidx.i, align 4, !dbg !30, !tbaa !9, !amdgpu.noclobber !15
  store i32 %4, ptr addrspace(3) %invariant.gep1, align 4, !dbg !31, !tbaa !9
  %add9.i.1 = add i32 %add.i, 8, !dbg !32
  %mul10.i.1 = mul i32 %add9.i.1, %width, !dbg !28
  %add12.i.1 = add i32 %add11.i, %mul10.i.1, !dbg !29
  %idxprom.i.1 = zext i32 %add12.i.1 to i64, !dbg !30
  %arrayidx.i.1 = getelementptr inbounds nuw i32, ptr addrspace(1) %in, i64 %idxprom.i.1, !dbg !30
  %5 = load i32, ptr addrspace(1) %arrayidx.i.1, align 4, !dbg !30, !tbaa !9, !amdgpu.noclobber !15
  %gep2.1 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep1, i32 1056, !dbg !33
  store i32 %5, ptr addrspace(3) %gep2.1, align 4, !dbg !31, !tbaa !9
  %add9.i.2 = add i32 %add.i, 16, !dbg !32
  %mul10.i.2 = mul i32 %add9.i.2, %width, !dbg !28
  %add12.i.2 = add i32 %add11.i, %mul10.i.2, !dbg !29
  %idxprom.i.2 = zext i32 %add12.i.2 to i64, !dbg !30
  %arrayidx.i.2 = getelementptr inbounds nuw i32, ptr addrspace(1) %in, i64 %idxprom.i.2, !dbg !30
  %6 = load i32, ptr addrspace(1) %arrayidx.i.2, align 4, !dbg !30, !tbaa !9, !amdgpu.noclobber !15
  %gep2.2 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep1, i32 2112, !dbg !33
  store i32 %6, ptr addrspace(3) %gep2.2, align 4, !dbg !31, !tbaa !9
  %add9.i.3 = add i32 %add.i, 24, !dbg !32
  %mul10.i.3 = mul i32 %add9.i.3, %width, !dbg !28
  %add12.i.3 = add i32 %add11.i, %mul10.i.3, !dbg !29
  %idxprom.i.3 = zext i32 %add12.i.3 to i64, !dbg !30
  %arrayidx.i.3 = getelementptr inbounds nuw i32, ptr addrspace(1) %in, i64 %idxprom.i.3, !dbg !30
  %7 = load i32, ptr addrspace(1) %arrayidx.i.3, align 4, !dbg !30, !tbaa !9, !amdgpu.noclobber !15
  %gep2.3 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep1, i32 3168, !dbg !33
  store i32 %7, ptr addrspace(3) %gep2.3, align 4, !dbg !31, !tbaa !9
  fence syncscope("workgroup") release, !dbg !34
  tail call void @llvm.amdgcn.s.barrier(), !dbg !34
  fence syncscope("workgroup") acquire, !dbg !34
  %arrayidx26.i = getelementptr inbounds nuw [33 x i32], ptr addrspace(3) @transpose.tile, i32 %0
  %invariant.gep4 = getelementptr inbounds nuw i32, ptr addrspace(3) %arrayidx26.i, i32 %1, !dbg !35
  %add30.i = add i32 %conv4.i, %1
  %add33.i = add i32 %conv7.i, %0
  %8 = load i32, ptr addrspace(3) %invariant.gep4, align 4, !dbg !36, !tbaa !9
  %mul32.i = mul i32 %add30.i, %height, !dbg !37
  %add34.i = add i32 %add33.i, %mul32.i, !dbg !38
  %idxprom35.i = zext i32 %add34.i to i64, !dbg !39
  %arrayidx36.i = getelementptr inbounds nuw i32, ptr addrspace(1) %out, i64 %idxprom35.i, !dbg !39
  store i32 %8, ptr addrspace(1) %arrayidx36.i, align 4, !dbg !40, !tbaa !9
  %gep.1 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep4, i32 32, !dbg !36
  %9 = load i32, ptr addrspace(3) %gep.1, align 4, !dbg !36, !tbaa !9
  %add31.i.1 = add i32 %add30.i, 8, !dbg !41
  %mul32.i.1 = mul i32 %add31.i.1, %height, !dbg !37
  %add34.i.1 = add i32 %add33.i, %mul32.i.1, !dbg !38
  %idxprom35.i.1 = zext i32 %add34.i.1 to i64, !dbg !39
  %arrayidx36.i.1 = getelementptr inbounds nuw i32, ptr addrspace(1) %out, i64 %idxprom35.i.1, !dbg !39
  store i32 %9, ptr addrspace(1) %arrayidx36.i.1, align 4, !dbg !40, !tbaa !9
  %gep.2 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep4, i32 64, !dbg !36
  %10 = load i32, ptr addrspace(3) %gep.2, align 4, !dbg !36, !tbaa !9
  %add31.i.2 = add i32 %add30.i, 16, !dbg !41
  %mul32.i.2 = mul i32 %add31.i.2, %height, !dbg !37
  %add34.i.2 = add i32 %add33.i, %mul32.i.2, !dbg !38
  %idxprom35.i.2 = zext i32 %add34.i.2 to i64, !dbg !39
  %arrayidx36.i.2 = getelementptr inbounds nuw i32, ptr addrspace(1) %out, i64 %idxprom35.i.2, !dbg !39
  store i32 %10, ptr addrspace(1) %arrayidx36.i.2, align 4, !dbg !40, !tbaa !9
  %gep.3 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep4, i32 96, !dbg !36
  %11 = load i32, ptr addrspace(3) %gep.3, align 4, !dbg !36, !tbaa !9
  %add31.i.3 = add i32 %add30.i, 24, !dbg !41
  %mul32.i.3 = mul i32 %add31.i.3, %height, !dbg !37
  %add34.i.3 = add i32 %add33.i, %mul32.i.3, !dbg !38
  %idxprom35.i.3 = zext i32 %add34.i.3 to i64, !dbg !39
  %arrayidx36.i.3 = getelementptr inbounds nuw i32, ptr addrspace(1) %out, i64 %idxprom35.i.3, !dbg !39
  store i32 %11, ptr addrspace(1) %arrayidx36.i.3, align 4, !dbg !40, !tbaa !9
  ret void, !dbg !42
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.y() #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.y() #2

; Function Attrs: convergent mustprogress nocallback nofree nounwind willreturn
declare void @llvm.amdgcn.s.barrier() #3

attributes #0 = { convergent mustprogress nofree norecurse nounwind willreturn "amdgpu-flat-work-group-size"="256,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline convergent mustprogress nofree norecurse nounwind willreturn "amdgpu-flat-work-group-size"="256,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="false" }
attributes #2 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #3 = { convergent mustprogress nocallback nofree nounwind willreturn }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6}
!opencl.ocl.version = !{!7}
!llvm.ident = !{!8}
!llvm.errno.tbaa = !{!9}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "transpose.cl", directory: ".", checksumkind: CSK_MD5, checksum: "2a3eb12bbaac616e894bbccf0841c57d")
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
!13 = distinct !DISubprogram(name: "transpose", scope: !1, file: !1, line: 10, type: !14, scopeLine: 11, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!14 = !DISubroutineType(types: !15)
!15 = !{}
!16 = !{i32 1, i32 1, i32 0, i32 0}
!17 = !{!"none", !"none", !"none", !"none"}
!18 = !{!"uint*", !"uint*", !"uint", !"uint"}
!19 = !{!"", !"const", !"", !""}
!20 = !{i32 32, i32 8, i32 1}
!21 = !DILocation(line: 13, column: 14, scope: !22, inlinedAt: !23)
!22 = distinct !DISubprogram(name: "transpose", scope: !1, file: !1, line: 10, type: !14, scopeLine: 11, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!23 = distinct !DILocation(line: 11, column: 1, scope: !13)
!24 = !DILocation(line: 13, column: 35, scope: !22, inlinedAt: !23)
!25 = !DILocation(line: 14, column: 17, scope: !22, inlinedAt: !23)
!26 = !DILocation(line: 14, column: 47, scope: !22, inlinedAt: !23)
!27 = !DILocation(line: 16, column: 10, scope: !22, inlinedAt: !23)
!28 = !DILocation(line: 17, column: 43, scope: !22, inlinedAt: !23)
!29 = !DILocation(line: 17, column: 58, scope: !22, inlinedAt: !23)
!30 = !DILocation(line: 17, column: 26, scope: !22, inlinedAt: !23)
!31 = !DILocation(line: 17, column: 24, scope: !22, inlinedAt: !23)
!32 = !DILocation(line: 17, column: 38, scope: !22, inlinedAt: !23)
!33 = !DILocation(line: 17, column: 9, scope: !22, inlinedAt: !23)
!34 = !DILocation(line: 18, column: 5, scope: !22, inlinedAt: !23)
!35 = !DILocation(line: 19, column: 10, scope: !22, inlinedAt: !23)
!36 = !DILocation(line: 20, column: 50, scope: !22, inlinedAt: !23)
!37 = !DILocation(line: 20, column: 28, scope: !22, inlinedAt: !23)
!38 = !DILocation(line: 20, column: 43, scope: !22, inlinedAt: !23)
!39 = !DILocation(line: 20, column: 9, scope: !22, inlinedAt: !23)
!40 = !DILocation(line: 20, column: 48, scope: !22, inlinedAt: !23)
!41 = !DILocation(line: 20, column: 23, scope: !22, inlinedAt: !23)
!42 = !DILocation(line: 21, column: 1, scope: !13)
!43 = !DILocation(line: 13, column: 14, scope: !22)
!44 = !DILocation(line: 13, column: 35, scope: !22)
!45 = !DILocation(line: 14, column: 17, scope: !22)
!46 = !DILocation(line: 14, column: 47, scope: !22)
!47 = !DILocation(line: 16, column: 10, scope: !22)
!48 = !DILocation(line: 17, column: 43, scope: !22)
!49 = !DILocation(line: 17, column: 58, scope: !22)
!50 = !DILocation(line: 17, column: 26, scope: !22)
!51 = !DILocation(line: 17, column: 24, scope: !22)
!52 = !DILocation(line: 17, column: 38, scope: !22)
!53 = !DILocation(line: 17, column: 9, scope: !22)
!54 = !DILocation(line: 18, column: 5, scope: !22)
!55 = !DILocation(line: 19, column: 10, scope: !22)
!56 = !DILocation(line: 20, column: 50, scope: !22)
!57 = !DILocation(line: 20, column: 28, scope: !22)
!58 = !DILocation(line: 20, column: 43, scope: !22)
!59 = !DILocation(line: 20, column: 9, scope: !22)
!60 = !DILocation(line: 20, column: 48, scope: !22)
!61 = !DILocation(line: 20, column: 23, scope: !22)
!62 = !DILocation(line: 21, column: 1, scope: !22)
