#!/bin/sh
# Prints a module of $1 functions. Each calls the next, and passes a far one to @apply, so inlining reveals new calls.
echo 'define internal void @apply(ptr %f, ptr %p) {
  call void %f(ptr %p)
  ret void
}'
i=0
while [ $i -lt "$1" ]; do
  echo "define void @f$i(ptr %p) {
  store volatile i32 $i, ptr %p
  call void @f$(((i + 1) % $1))(ptr %p)
  call void @apply(ptr @f$((i * 7 % $1)), ptr %p)
  ret void
}"
  i=$((i + 1))
done
