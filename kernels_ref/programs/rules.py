"""Small programs that break a rule on an instruction's operands, or just keep it. Each runs as one block."""

_FILL = "mad.lo.u32 %r1, %t, 4, %tile; st.shared.b32 [%r1], %a; fence.proxy.async; bar.sync 0;\n"
_FIRST = "setp.ne.u32 %p0, %t, 0; @%p0 ret;\n"
_EIGHT = "{%r2, %r3, %r4, %r5, %r6, %r7, %r8, %r9}"
_HALVES = "setp.lt.u32 %p0, %lane, 16; selp.b32 %r0, {}, %p0;\n".format
_ECHO = "ld.shared.v2.b32 {%r2, %r3}, [%r1]; out %r2; out %r3;"
_ROW = "mad.lo.u32 %r1, %lane, 16, %tile; setp.ge.u32 %p0, %t, 32; @%p0 ret;\n"


def _wmma(space: str, offset: int, stride: int, matrix: str = "a") -> str:
    address, kind = f"[{'%tile' if space == 'shared' else '%source'} + {offset}]", "f16" if matrix == "a" else "f32"
    load = f"wmma.load.{matrix}.sync.aligned.row.m16n16k16.{space}.{kind} {_EIGHT}, {address}, {stride};"
    return f"{_FILL}{load} out %r2; out %r3; out %r4; out %r5;"


def _two_barriers(opcode: str) -> str:
    """Warps 0 and 1 meet, each at an instruction of its own."""
    return f"""setp.ge.u32 %p0, %t, 64; @%p0 ret; setp.lt.u32 %p0, %t, 32; @%p0 bra first;
out %a; {opcode} 1, 64; ret; first: {opcode} 1, 64; out %b;"""


def _copy(offset: int, size: int) -> str:
    return f"{_ROW}cp.async.cg.shared.global [%r1], [%in + {offset}], 16, {size}; cp.async.wait_all; {_ECHO}"


def _bulk(far: int, near: int, size: int) -> str:
    return f"""{_FILL}{_FIRST}add.u32 %r2, %t, {size};
cp.async.bulk.global.shared::cta.bulk_group [%out + {far}], [tile + {near}], %r2;
cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"""


PROGRAMS = {
    "mask_for_each_half": _HALVES("0xFFFF, 0xFFFF0000") + "vote.sync.ballot.b32 %r1, %p0, %r0; out %r1;",
    "vote_outside_its_mask": "setp.lt.s32 %p0, %a, 500; vote.sync.ballot.b32 %r1, %p0, 0xFFFF; out %r1;",
    "shuffle_outside_its_mask": "shfl.sync.idx.b32 %r1, %a, 0, 31, 0xFFFF; out %r1;",
    "syncwarp_outside_its_mask": "out %a; bar.warp.sync 0xFFFF; out %b;",
    "masks_overlap": _HALVES("0xFFFF, -1") + "redux.sync.add.u32 %r1, %a, %r0; out %r1;",
    "one_named_barrier": "setp.ge.u32 %p0, %t, 64; @%p0 ret; out %a; bar.sync 1, 64; out %b;",
    "two_named_barriers": _two_barriers("bar.sync"),
    "two_unaligned_barriers": _two_barriers("barrier.sync"),
    "atomic_in_local_memory": """.local .align 4 .b32 own[4]; and.b32 %r1, %a, 12; cvt.u64.u32 %d2, %r1;
cvta.local.u64 %d1, own; add.u64 %d1, %d1, %d2; st.b32 [%d1], 0; setp.ne.u32 %p0, %a, 1000; \
selp.b64 %d1, %d1, %out, %p0;
atom.add.u32 %r1, [%d1], %a; out %r1;""",
    "vector_atomic_in_shared_memory": f"""{_FILL}cvta.shared.u64 %d1, tile; setp.ne.u32 %p0, %a, 1000;
selp.b64 %d1, %d1, %out, %p0;
red.add.v2.f32 [%d1], {{%a, %b}}; bar.sync 0; ld.shared.b32 %r1, [tile]; out %r1;""",
    "wmma_at_16_bytes": _wmma("shared", 16, 24),
    "wmma_at_8_bytes": _wmma("shared", 8, 16),
    "wmma_stride_of_40_bytes": _wmma("shared", 0, 20),
    "wmma_stride_of_0": _wmma("shared", 0, 0),
    "wmma_global_at_4_bytes": _wmma("global", 4, 18),
    "wmma_global_at_2_bytes": _wmma("global", 2, 16),
    "wmma_sums_at_8_bytes": _wmma("global", 8, 18, "c"),
    "wmma_sums_at_4_bytes": _wmma("global", 4, 16, "c"),
    "copy_from_8_bytes": _copy(8, 8),
    "copy_nothing_from_8_bytes": _copy(8, 0),
    "copy_nothing_from_nowhere": _copy(1 << 30, 0),
    "bulk_of_nothing": _bulk(0, 0, 0),
    "bulk_of_24_bytes": _bulk(0, 0, 24),
    "bulk_to_8_bytes": _bulk(8, 0, 32),
    "bulk_from_8_bytes": _bulk(0, 8, 32),
    "map_copied_by_one_lane": f"""{_FILL}{_FIRST}\
tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%out], [tile], 128;""",
}
