#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Who uses a GPU, and how much: DRM fdinfo, and what /proc says of each process.

load common
load processes

# add_xe: an Arc card that gives no load of its own.
add_xe() {
	add_gpu 0000:03:00.0 xe 8086 e20b
	export DRIVER=xe
}

# cycles PID ID RENDER COMPUTE TOTAL: an xe client's counters; it has four compute engines.
cycles() {
	hold_drm "$1" 5 "$2" "drm-resident-vram0: 1 MiB" \
		"drm-cycles-rcs: $3" "drm-total-cycles-rcs: $5" \
		"drm-cycles-ccs: $4" "drm-total-cycles-ccs: $5" "drm-engine-capacity-ccs: 4"
}

@test "the default columns are index, pid, user, kind, load, memory and command" {
	add_amd
	put "$ROOT/etc/passwd" "$(lines_of root:x:0:0::/root:/bin/sh ada:x:1000:1000::/home/ada:/bin/sh)"
	add_process 900 blender
	printf '%s\0' /usr/bin/blender --background scene.blend >"$P/cmdline"
	hold_drm 900 5 7 "drm-memory-vram: 262144 KiB" "drm-memory-gtt: 2048 KiB" "drm-engine-gfx: 5 ns"
	run -0 gpuq clients -f csv
	same "$output" "$(lines_of index,pid,user,kind,util,mem.used,sysmem.used,command \
		"0,900,ada,G,0,256,2,/usr/bin/blender --background scene.blend")"
}

@test "with no clients there is a header and no row" {
	add_amd
	add_process 900 shell
	run -0 gpuq clients -f csv -o pid
	same "$output" pid
	same "$(gpuq clients -f json)" "[]"
	same "$(values clients,clients.compute)" 0,0
}

@test "a client that several descriptors and processes share counts once, and not against init" {
	add_amd
	add_process 1 systemd 0
	add_process 900 compositor
	hold_drm 1 90 7 "drm-memory-vram: 262144 KiB"
	hold_drm 900 5 7 "drm-memory-vram: 262144 KiB"
	hold_drm 900 6 7 "drm-memory-vram: 262144 KiB"
	hold_drm 900 8 9 "drm-memory-vram: 65536 KiB"
	same "$(clients pid,mem.used -a)" 900,320
	same "$(clients uid,mem.used -g uid)" 1000,320
	same "$(values clients)" 1
}

@test "a shared client belongs to its oldest holder but logind, and the lowest pid on a tie" {
	add_amd
	add_process 300 systemd-logind 1 10
	add_process 400 child 700 90
	add_process 700 parent 1 50
	add_process 800 twin 1 50
	for pid in 300 400 700 800; do hold_drm $pid 5 7 "drm-memory-vram: 8 MiB"; done
	same "$(clients pid,comm,mem.used)" 700,parent,8
}

@test "init is a client when nobody else holds its file" {
	add_amd
	add_client 1 trainer 64 0
	same "$(clients pid,mem.used)" 1,64
}

@test "one id on two GPUs is two clients" {
	add_amd
	add_amd 0000:08:00.0
	add_process 500 game
	hold_drm 500 4 3 "drm-memory-vram: 102400 KiB"
	hold 500 5 dri/renderD129 "drm-driver: amdgpu" "drm-pdev: 0000:08:00.0" "drm-client-id: 3" \
		"drm-memory-vram: 204800 KiB"
	same "$(clients index,pid,mem.used)" "$(lines_of 0,500,100 1,500,200)"
	same "$(clients index,pid,mem.used -d 1)" 1,500,200
	same "$(clients index,pid,mem.used -d 0)" 0,500,100
}

@test "a driver that has no fdinfo statistics has its holders listed, with nothing made up" {
	add_gpu 0000:03:00.0 nouveau 10de 1c82
	add_process 1 systemd 0
	add_process 900 sway
	add_process 950 mpv
	hold 1 90 dri/card0
	hold 900 5 dri/card0
	hold 900 6 dri/card0
	hold 950 4 dri/renderD128
	same "$(clients pid,kind,util,mem.used --window 1h)" "$(lines_of 900,,, 950,,,)"
	same "$(values clients,clients.compute,util)" 2,,
}

@test "an NPU's client is found through its accel node" {
	add_pci 0000:c5:00.1 amdxdna 1022 17f0 118000
	add_node accel0
	add_process 900 infer
	hold 900 4 accel/accel0 "drm-driver: amdxdna_accel_driver" "drm-client-id: 3" \
		"drm-pdev: 0000:c5:00.1" "drm-total-memory: 4096 KiB"
	same "$(clients pid,kind,sysmem.alloc,sysmem.used)" 900,C,4,
}

@test "a client with no address in its fdinfo is placed by its node" {
	add_amd
	add_gpu 0000:08:00.0 panfrost 13b5 0001
	add_process 900 game
	hold 900 4 dri/renderD129 "drm-driver: panfrost" "drm-client-id: 3" "drm-resident-memory: 3 MiB"
	same "$(clients index,pid,sysmem.used)" 1,900,3
}

@test "every published fdinfo text gives its memory and kind" {
	need_shared
	add_amd
	add_process 900 app
	hold 900 5 dri/renderD128
	local name expected
	while read -r name expected; do
		sed -E 's/^((drm-)?pdev:).*/\1 0000:03:00.0/' "$SHARED/samples/fdinfo/$name.txt" >"$P/fdinfo/5"
		same "$name $(clients kind,mem.used,mem.alloc,mem.shared,sysmem.used,sysmem.alloc -b)" \
			"$name $expected"
	done <<-END
		amdgpu-both-keys C,$((44564 << 10)),$((44564 << 10)),$((31952 << 10)),$((2392 << 10)),$((2392 << 10))
		amdgpu-mixed-units G,$((544428 << 10)),$((544428 << 10)),$((13584 << 10)),$((22 << 20)),$((22 << 20))
		amdxdna-engine C,,,,,$((67632 << 10))
		amdxdna ,,,,,$((67632 << 10))
		i915-engines G,,,,,
		i915-memory G,,,,$((6044 << 10)),$((6044 << 10))
		made-up-amdgpu-5.14 G,$((128 << 20)),,,$((6 << 20)),
		made-up-amdgpu-5.19 G,$((128 << 20)),,,$((6 << 20)),
		msm G,,,,,
		panfrost G,,,,$((36496 << 10)),$((290 << 20))
		panthor G,,,,$((16480 << 10)),$((16480 << 10))
		v3d G,,,,,$((15168 << 10))
		xe-cycles G,$((23992 << 10)),$((23992 << 10)),$((16 << 20)),$((192 << 10)),$((192 << 10))
		xe-two-tiles ,$((40 << 10)),$((40 << 10)),0,4096,4096
	END
}

@test "a garbled line costs its own value" {
	add_amd
	add_process 900 app
	hold_drm 900 5 7 "drm-memory-vram: lots" "drm-memory-gtt: 3 MiB" "drm-engine-gfx: -5 ns"
	same "$(clients mem.used,sysmem.used,util.render,util.copy,missing)" \
		',3,,0,"mem.used:invalid,util.render:invalid"'
}

@test "a client that holds nothing and has done nothing is shown only with -a" {
	add_amd
	add_client 900 busy 1
	add_client 901 idle 0
	same "$(clients pid)" 900
	same "$(clients pid -a)" "$(lines_of 900 901)"
	same "$(values clients)" 1
}

@test "a client's row has its GPU's fields" {
	add_amd
	add_client 900 app 5
	same "$(clients pci,driver,gpu.clients,gpu.mem.used,mem.used)" 0000:03:00.0,amdgpu,1,812,5
}

@test "load comes from cycles and capacity, and util is the busiest class" {
	add_xe
	add_process 900 app
	cycles 900 7 1000000 0 5000000000000
	stream clients -o util,util.render,util.compute,util.decode,missing
	shows ',,,,"util:pending,util.render:pending,util.compute:pending,util.decode:unsupported"'
	cycles 900 7 10600000 19200000 5000019200000
	shows 50,50,25,,util.decode:unsupported
}

@test "a GPU with no load of its own has its clients', each counted once" {
	add_xe
	add_process 900 parent
	add_process 901 child 900
	cycles 900 7 0 0 1000
	ln -s /dev/dri/renderD128 "$P/fd/5"
	ln -s ../../900/fdinfo/5 "$P/fdinfo/5"
	stream watch -o util,util.render,util.compute
	shows ,,
	cycles 900 7 300 1600 2000
	shows 40,30,40
	contains "$(gpuq fields -d 0 -f csv | grep ^util.render)" fdinfo
}

@test "a load that comes from clients is 0 once the last has left" {
	add_xe
	add_process 900 app
	cycles 900 7 0 0 1000
	stream watch -o util,util.render,util.video
	shows ,,
	mv "$P" gone
	shows 0,0,
}

@test "a GPU with no clients is idle, but not by an empty proc or with its counters switched off" {
	add_gpu 0000:03:00.0 panfrost 13b5 0000
	same "$(values util)" '""'
	add_process 900 shell
	same "$(values util)" 0
	DRIVER=panfrost hold_drm 900 5 7 "drm-resident-memory: 1 MiB"
	same "$(values util,missing)" ,util:unsupported
}

@test "a process in a chroot is a client, and a file under some other dev is no node" {
	add_amd
	add_client 900 jailed 64
	ln -sf /var/lib/schroot/session/bookworm-0d6e4ba5-5c1e-4a7b-9d55/dev/dri/renderD128 "$P/fd/5"
	add_client 901 editor 1
	ln -sf /home/ada/dev/dri/notes "$P/fd/5"
	same "$(clients pid,mem.used)" 900,64
}

@test "logind is known by its short name where there is no stat" {
	add_amd
	mkdir -p "$ROOT"/proc/{300,900}/fd
	put "$ROOT/proc/300/comm" systemd-logind
	hold_drm 300 4 7 "drm-memory-vram: 256 MiB"
	hold_drm 900 5 7 "drm-memory-vram: 256 MiB"
	same "$(clients pid,mem.used)" 900,256
}

@test "a one-shot measures a counter of time by itself" {
	add_amd
	add_process 900 app
	hold_drm 900 5 7 "drm-engine-gfx: 90000000000 ns"
	same "$(clients util,util.render,util.video)" 0,0,0
	same "$(values util.render)" 0
}

@test "a one-shot spends no window unless a rate is asked for" {
	add_amd
	add_process 900 app
	hold_drm 900 5 7 "drm-engine-gfx: 5 ns" "drm-memory-vram: 1 MiB"
	run -0 timeout 60 gpuq clients -H -f csv -o pid,kind,mem.used,gpu.util --window 1h
	same "$output" 900,G,1,7
}

@test "a newcomer's load is pending for a sample, and its memory is shown at once" {
	add_amd
	add_client 800 old 1
	stream clients -o pid,util,mem.used,missing
	shows 800,0,1,
	add_process 900 new
	hold_drm 900 5 7 "drm-engine-gfx: 90000000000 ns" "drm-memory-vram: 64 MiB"
	shows 900,0,64,
	same "$(grep -m 1 ^900 out)" 900,,64,util:pending
}

@test "a reused pid has the new process's name and owner, and no rate" {
	add_amd
	add_process 4242 'a) b (c' 1 1000
	hold_drm 4242 5 7 "drm-engine-gfx: 9000000000 ns"
	stream clients -o command,ppid,uid,job,util
	shows 'a) b (c,1,1000,,0'
	ROOT=next add_process 4242 new 2 5000 1001
	ROOT=next hold_drm 4242 5 12 "drm-engine-gfx: 1000000 ns"
	put next/proc/4242/cgroup 4:devices:/slurm/uid_1001/job_850/step_0
	mv "$ROOT/proc/4242" old && mv next/proc/4242 "$ROOT/proc/4242"
	shows new,2,1001,850,0
	same "$(grep -v '^a) b (c,1,1000,,0$' out | grep -m 1 ,1001,)" new,2,1001,850,
	run ! grep -e '^a).*,1001,' -e '^new.*,1000,' out
	same "$(cat err)" ""
}

@test "processes that vanish in mid-scan are no error" {
	add_amd
	add_client 900 app 1
	add_client 901 closed 1
	rm "$ROOT/proc/901/fdinfo/5"
	mkdir "$ROOT/proc/902"
	ln -s nowhere "$ROOT/proc/903"
	run -0 gpuq clients -f csv -H -o pid,command
	same "$output" 900,app
}

@test "amdgpu tells decoding from encoding only before VCN 4" {
	add_amd
	add_process 900 mpv
	hold_drm 900 5 7 "drm-engine-enc: 5000 ns"
	put "$D/ip_discovery/die/0/UVD/0/major" 3
	same "$(clients kind,util.video,util.decode,util.encode)" V,0,0,0
	put "$D/ip_discovery/die/0/UVD/0/major" 4
	same "$(clients kind,util.video,util.decode,util.encode)" V,0,,
}

@test "an empty command line gives way to the short name" {
	add_amd
	add_client 610 worker 1
	: >"$P/cmdline"
	same "$(clients command)" worker
}

@test "a command line is cut at 4096 bytes, between characters" {
	add_amd
	add_client 610 worker 1
	{ printf 'ab' && printf '€%.0s' {1..3000}; } >"$P/cmdline"
	same "$(clients command)" "ab$(printf '€%.0s' {1..1364})"
}

@test "the user is the effective one, named by the sysroot or else by number" {
	add_amd
	put "$ROOT/etc/passwd" "$(lines_of 'broken line' admin:x:0:0::/:/bin/sh)"
	add_client 900 setuid 1
	put "$P/status" $'Name:\tx\nUid:\t1000\t0\t0\t0'
	add_client 901 stranger 1 1 901 4294967294
	same "$(clients uid,user)" "$(lines_of 0,admin 4294967294,4294967294)"
}

@test "the cgroup gives container, pod, unit and job, and clients group by them" {
	local id
	id=$(printf '0123456789abcdef%.0s' 1 2 3 4)
	add_amd
	add_client 900 a 1
	put "$P/cgroup" "0::/kubepods.slice/kubepods-pod1b6e4f02_3c1d_4e5f_8a9b_0c1d2e3f4a5b.slice/crio-$id.scope"
	add_client 901 b 2
	put "$P/cgroup" 0::/system.slice/slurmstepd.scope/job_850/step_0/user/task_0
	add_client 902 c 4
	put "$P/cgroup" 4:devices:/slurm/uid_1000/job_850/step_0
	same "$(clients container,pod,unit,job)" "$(lines_of \
		"$id,1b6e4f02-3c1d-4e5f-8a9b-0c1d2e3f4a5b,crio-$id.scope," ,,slurmstepd.scope,850 ,,,850)"
	same "$(clients job,mem.used -g job -s job)" "$(lines_of 850,6 ,1)"
}

@test "cpu is a share of all online CPUs, and never more than all" {
	add_amd
	add_client 900 app 1
	put "$ROOT/sys/devices/system/cpu/online" 0-2,8
	stream clients -o pid,cpu
	shows 900,0
	put_stat 900 app 1 900 100000000
	shows 900,100
}

@test "-p takes a process and all its descendants" {
	add_amd
	add_process 100 shell
	add_process 200 launcher 100
	add_client 300 worker 1 200
	add_client 50 wrapped 2 300 400
	add_client 400 other 4
	add_client 60 older 8 200 10
	same "$(clients pid -p 100)" "$(lines_of 50 300)"
	same "$(clients pid -p 50 -p 400)" "$(lines_of 50 400)"
	same "$(clients pid,gpu.clients -p 400)" 400,4
}

@test "-p keeps an orphan of the tree, and ignores a new process with the root's pid" {
	add_amd
	add_client 100 launcher 1
	add_process 200 worker 100
	stream clients -o pid,comm -p 100
	shows 100,launcher
	mv "$ROOT/proc/100" gone
	put_stat 200 worker 1
	ROOT=next add_client 100 stranger 1 1 9000
	mv next/proc/100 "$ROOT/proc/100"
	hold_drm 200 5 200 "drm-memory-vram: 1 MiB"
	shows 200,worker
	run ! grep stranger out
}

@test "-p says so when there is no such process" {
	add_amd
	run -0 gpuq clients -H -f csv -p 77
	same "$output" "gpuq: there is no process 77"
}

@test "a thousand clients all come through" {
	add_amd
	python3 - "$ROOT/proc" <<-'END'
		import os, sys
		for pid in range(1000, 2000):
		    base = f"{sys.argv[1]}/{pid}"
		    os.makedirs(f"{base}/fd")
		    os.mkdir(f"{base}/fdinfo")
		    os.symlink("/dev/dri/renderD128", f"{base}/fd/3")
		    with open(f"{base}/fdinfo/3", "w") as file:
		        file.write(f"drm-client-id: {pid}\ndrm-resident-vram: {pid} MiB\n")
	END
	same "$(clients pid,mem.used)" "$(seq 1000 1999 | sed 's/.*/&,&/')"
}

@test "a pod's name and namespace come from the kubelet's log directories, and are recorded" {
	local uid=81e09ae0-12ec-4ec5-94b8-51cda7906370 static=33d556edd3ae8ef21980288cef77ae8b
	add_amd
	add_client 600 train 64
	put "$P/cgroup" "0::/kubepods.slice/kubepods-pod${uid//-/_}.slice/x.scope"
	add_client 601 static 32
	put "$P/cgroup" "0::/kubepods/pod$static/x"
	add_client 602 other 16
	same "$(clients pod.namespace,pod.name)" $',\n,\n,'

	mkdir -p "$ROOT"/var/log/pods/{"$uid","a_$uid","ml_train-0_$uid","kube-system_etcd.n1_$static",ml_old_}
	same "$(clients pod.namespace,pod.name)" $'ml,train-0\nkube-system,etcd.n1\n,'
	gpuq record run.jsonl --clients -n 20 -c 2
	same "$(gpuq report run.jsonl -g pod.namespace -s pod.namespace -o pod.namespace -f csv -H)" $'kube-system\nml\n""'

	chmod 0 "$ROOT/var/log/pods"
	run -0 unprivileged gpuq clients -H -f csv -o pod.name,missing
	chmod 755 "$ROOT/var/log/pods"
	same "${lines[0]}" ,pod.name:denied
}
