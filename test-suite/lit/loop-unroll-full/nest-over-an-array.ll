; RUN: ir-opt -passes=loop-unroll-full,sroa,simplifycfg,verify %s | FileCheck %s --implicit-check-not=alloca --implicit-check-not=br

; Both loops go, and their counters are folded, so that the array becomes values.
; CHECK: ret i32 %x
define i32 @f(i32 %x) {
entry:
  %array = alloca [3 x [2 x i32]]
  br label %rows
rows:
  %row = phi i64 [ 0, %entry ], [ %next.row, %row.done ]
  br label %columns
columns:
  %column = phi i64 [ 0, %rows ], [ %next.column, %columns ]
  %cell = getelementptr [2 x i32], ptr %array, i64 %row, i64 %column
  store i32 %x, ptr %cell
  %next.column = add i64 %column, 1
  %more.columns = icmp ult i64 %next.column, 2
  br i1 %more.columns, label %columns, label %row.done
row.done:
  %next.row = add i64 %row, 1
  %more.rows = icmp ult i64 %next.row, 3
  br i1 %more.rows, label %rows, label %done
done:
  %last = getelementptr i32, ptr %array, i64 5
  %result = load i32, ptr %last
  ret i32 %result
}
