# shellcheck shell=bash
# For scripts that fill a guest's file system at $root, and boot it.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/root
mkdir -p "$root"/{bin,dev,proc,sys,tmp}
cp /bin/busybox "$root/bin"

# add_libraries_of FILE...
add_libraries_of() {
  ldd "$@" | grep -oP '\s\K/\S+' | sort -u | xargs cp --parents -t "$root"
}

# add_programs PROGRAM...
add_programs() {
  cp "$@" "$root/bin"
  add_libraries_of "$@"
}

# pack INIT
pack() {
  cp "$1" "$root/init"
  (cd "$root" && find . | cpio --create --format=newc --quiet) >"$scratch/initramfs"
}

# boot KERNEL CGROUP-VERSION CPU
# The guest has two NUMA nodes. The kernel's own balancing would move pages behind the tests' backs.
boot() {
  timeout --foreground 900 qemu-system-x86_64 -accel tcg,thread=multi -cpu "$3" -smp 4,sockets=2 \
    -m 2G -nic none -display none -serial stdio -no-reboot \
    -object memory-backend-ram,id=m0,size=1G -numa node,nodeid=0,cpus=0-1,memdev=m0 \
    -object memory-backend-ram,id=m1,size=1G -numa node,nodeid=1,cpus=2-3,memdev=m1 \
    -kernel "$1" -initrd "$scratch/initramfs" \
    -append "console=ttyS0 quiet panic=-1 numa_balancing=disable TENURE_GUEST_CGROUP=$2" </dev/null |
    sed -u 's/\r$//' | tee "$scratch/$2.log"
}
