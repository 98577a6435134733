; RUN: ir-opt -disable-output -passes=inline,dce -stats -time-passes %s 2>&1 | FileCheck %s --check-prefix=STATS
; STATS: 1 dce - instructions removed
; STATS: 1 inline - calls inlined
; STATS: Pass execution timing report
; STATS: ms (100.0%) Total

; RUN: ir-opt -disable-output -passes=inline -stats-json %s 2>&1 | FileCheck %s --check-prefix=JSON
; JSON: "inline.calls-inlined": 1

; RUN: ir-opt -passes=dce,globaldce -opt-bisect-limit=2 %s 2>&1 | FileCheck %s --check-prefix=BISECT
; BISECT: BISECT: running pass (2) dce on kept
; BISECT-NEXT: BISECT: NOT running pass (3) dce on main
; BISECT-NEXT: BISECT: NOT running pass (4) globaldce on [module]
; BISECT: %unused = mul

; RUN: ir-opt -disable-output -passes=inline -pass-remarks=inl -error-format=short -pass-remarks-output=%t %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=REMARK --implicit-check-not=kept
; RUN: FileCheck %s --check-prefix=YAML < %t
; YAML: --- !Passed
; YAML-NEXT: Pass: inline
; YAML-NEXT: Name: Inlined
; YAML-NEXT: DebugLoc: { File: "{{.*}}reports.ll", Line:
; YAML-NEXT: Function: "main"
; YAML: --- !Missed
; YAML: "'kept' not inlined into 'main' {{.*}} noinline"

define i32 @helper(i32 %x) {
  %y = add i32 %x, 1
  ret i32 %y
}

define void @kept() noinline {
  ret void
}

define i32 @main(i32 %x) {
  %unused = mul i32 %x, 3
; REMARK: reports.ll:[[@LINE+1]]:{{[0-9]+}}: remark: 'helper' inlined into 'main' with (cost={{-?[0-9]+}}, threshold=
  %r = call i32 @helper(i32 %x)
  call void @kept()
  ret i32 %r
}
