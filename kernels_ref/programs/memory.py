"""Programs that load, store, copy and update memory."""

_WIDE = "ld.global.v2.b64 {%d1, %d2}, [%in + 16];"
_INTEGER_ATOMICS = [
    *(f"{action}.{kind}" for action in ("min", "max") for kind in ("u32", "s32", "u64", "s64")),
    *(f"{action}.{kind}" for action in ("and", "or", "xor") for kind in ("b32", "b64")),
    *("add.u32", "add.s32", "add.u64", "inc.u32", "dec.u32"),
]
_FLOAT_ATOMICS = ["add.f32", "add.f64", *(f"add.noftz.{kind}" for kind in ("f16", "bf16", "f16x2", "bf16x2"))]
_VECTOR_ATOMICS = ["add.v2.f32", "add.v4.f32", "add.noftz.v4.f16x2", "min.noftz.v2.f16x2", "max.noftz.v2.bf16x2"]
_PLACES = {
    "global": "add.u64 %d0, %out, 240; mad.wide.u32 %d3, %r2, 256, %result; add.u64 %d3, %d3, 240;",
    "shared": "mov.u64 %d4, tile; mad.wide.u32 %d0, %t, 16, %d4; and.b32 %r2, %r2, 63; mad.wide.u32 %d3, %r2, 16, %d4;",
}
"""Each leaves the thread's own 16 bytes in %d0, and those of thread %r2 in %d3."""


def _bits(atomic: str) -> int:
    return 64 if atomic.endswith("64") else 16 if atomic.endswith("16") else 32


def _contended(space: str) -> str:
    """Eight threads update each place, with results that no order can change."""
    lines = [_WIDE, "and.b32 %r2, %id, -8;", _PLACES[space], "and.b32 %r3, %a, 7;"]
    for atomic in _INTEGER_ATOMICS:
        bits = _bits(atomic)
        given, held = ("%d1", "%d5") if bits == 64 else ("5" if atomic[:3] in ("inc", "dec") else "%a", "%r5")
        lines += [
            f"st.{space}.b{bits} [%d0], {'%d2' if bits == 64 else '%r3' if given == '5' else '%b'}; bar.sync 0;",
            f"red.{space}.{atomic} [%d3], {given}; bar.sync 0;",
            f"ld.volatile.{space}.b{bits} {held}, [%d3]; out {held}; bar.sync 0;",
        ]
    return "\n".join(lines)


def _alone(space: str, atomics: list[str], keep: int = -1, generic: bool = False) -> str:
    """Each thread updates its own place, and stores the value before and after. `keep` masks the operands."""
    lines = ["mov.b32 %r2, %id;", _PLACES[space], f"cvta.{space}.u64 %d0, %d0;" * generic]
    lines += [f"and.b32 %a, %a, {keep}; and.b32 %b, %b, {keep}; mov.b32 {{%h1, %h2}}, %a;", _WIDE]
    lines += [f"and.b64 %d{n}, %d{n}, {-1 if keep == -1 else '0x801FFFFFFFFFFFFF'};" for n in (1, 2)]
    where = f".{space}" * (not generic)
    for atomic in atomics:
        bits = _bits(atomic)
        old, new, held = {16: ("%h1", "%h2", "%h3"), 32: ("%a", "%b", "%r5"), 64: ("%d1", "%d2", "%d5")}[bits]
        twice = [f"{new}, {new}", f"{old}, {new}"] if atomic.startswith("cas") else [new]
        lines += [f"st{where}.b{bits} [%d0], {old};"]
        lines += [f"atom{where}.{atomic} {held}, [%d0], {given}; out {held};" for given in twice]
        lines += [f"ld.volatile{where}.b{bits} {held}, [%d0]; out {held};"]
    return "\n".join(lines)


def _vector_atomics() -> str:
    lines = ["ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%in + 16];"]
    for place, atomic in enumerate(_VECTOR_ATOMICS):
        values = "{%r0, %r1, %r2, %r3}" if "v4" in atomic else "{%r0, %r1}"
        at = f"[%out + {16 * place}]"
        lines += [f"st.global.v4.b32 {at}, {{%a, %b, %r0, %r1}}; red.global.{atomic} {at}, {values};"]
    return "\n".join(lines)


_SWAPS = ["exch.b32", "exch.b64", "cas.b16", "cas.b32", "cas.b64", "inc.u32", "dec.u32", "add.u64", "min.s32"]
PROGRAMS = {
    f"atomics_{name}_{space}": text
    for space in _PLACES
    for name, text in {
        "contended": _contended(space),
        "swaps": _alone(space, _SWAPS),
        "floats": _alone(space, _FLOAT_ATOMICS),
        "subnormal": _alone(space, _FLOAT_ATOMICS, 0x80FF_80FF),
        "generic": _alone(space, _FLOAT_ATOMICS, 0x80FF_80FF, generic=True),
    }.items()
}
PROGRAMS |= {
    "atomics_vectors": _vector_atomics(),
    "atomics_in_both_spaces": """
        and.b32 %a, %a, 0x80FFFFFF; and.b32 %b, %b, 0x80FFFFFF; and.b32 %r1, %t, 1; setp.eq.u32 %p1, %r1, 0;
        cvta.shared.u64 %d1, tile; mad.wide.u32 %d1, %t, 4, %d1; add.u64 %d2, %out, 252; selp.b64 %d0, %d1, %d2, %p1;
        st.b32 [%d0], %a; atom.add.f32 %r1, [%d0], %b; out %r1; ld.volatile.b32 %r1, [%d0]; out %r1;""",
    "atomics_of_128_bits": """
        .reg .b128 %q<4>; ld.global.b128 %q0, [%in]; ld.global.b128 %q1, [%in + 16]; mov.b128 {%d1, %d2}, %q0;
        and.b32 %r1, %t, 1; cvt.u64.u32 %d3, %r1; xor.b64 %d1, %d1, %d3; bfe.u32 %r1, %t, 1, 1; cvt.u64.u32 %d3, %r1;
        xor.b64 %d2, %d2, %d3; mov.b128 %q2, {%d1, %d2};
        atom.global.exch.b128 %q3, [%out], %q0; st.global.b128 [%out + 16], %q3;
        atom.global.cas.b128 %q3, [%out], %q2, %q1; st.global.b128 [%out + 32], %q3;""",
    "wmma_with_another_layout": """
        .reg .b32 %x<8>, %y<8>, %z<8>; mad.lo.u32 %r1, %t, 16, %tile; ld.global.v2.b32 {%r2, %r3}, [%in + 8];
        and.b32 %a, %a, 0xBFFFBFFF; and.b32 %b, %b, 0xBFFFBFFF; and.b32 %r2, %r2, 0xBFFFBFFF;
        and.b32 %r3, %r3, 0xBFFFBFFF; st.shared.v4.b32 [%r1], {%a, %b, %r2, %r3}; bar.sync 0;
        wmma.load.a.sync.aligned.col.m16n16k16.shared.f16 {%x0, %x1, %x2, %x3, %x4, %x5, %x6, %x7}, [tile + 32], 24;
        wmma.load.b.sync.aligned.row.m16n16k16.shared.f16 {%y0, %y1, %y2, %y3, %y4, %y5, %y6, %y7}, [tile + 512];
        mov.b32 %r0, 0; wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32 {%z0, %z1, %z2, %z3, %z4, %z5, %z6, %z7},
        {%x0, %x1, %x2, %x3, %x4, %x5, %x6, %x7}, {%y0, %y1, %y2, %y3, %y4, %y5, %y6, %y7},
        {%r0, %r0, %r0, %r0, %r0, %r0, %r0, %r0}; out %z0; out %z1; out %z2; out %z3; out %z4; out %z7;""",
    "atomics_tickets": """
        setp.eq.u32 %p1, %t, 0; @%p1 st.shared.b32 [tile], 5; bar.sync 0; atom.shared.add.u32 %r1, [tile], 3;
        mad.lo.u32 %r2, %r1, 4, %tile; st.shared.b32 [%r2], %r1; bar.sync 0;
        mad.lo.u32 %r2, %t, 12, %tile; ld.shared.b32 %r1, [%r2 + 20]; out %r1;""",
    "spin_lock": """
        take: atom.acquire.gpu.global.cas.b32 %r1, [%result], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra take;
        ld.volatile.global.b32 %r2, [%result + 4]; add.u32 %r2, %r2, %a; st.volatile.global.b32 [%result + 4], %r2;
        atom.release.gpu.global.exch.b32 %r1, [%result], 0;""",
    "generic_addresses": """
        .global .align 4 .b32 spare[128];
        --- .local .align 4 .b32 own[2]; rem.u32 %r2, %a, 4;
        cvta.shared.u64 %d1, tile; mad.wide.u32 %d1, %t, 4, %d1; cvta.local.u64 %d2, own + 4;
        cvta.global.u64 %d3, spare; mad.wide.u32 %d3, %id, 4, %d3; add.u64 %d4, %out, 252; cvta.global.u64 %d0, %d4;
        st.b32 [%d1], 1; st.local.b32 [own + 4], 2; st.b32 [%d3], 3; st.b32 [%d0], 4;
        setp.eq.u32 %p1, %r2, 1; selp.b64 %d0, %d1, %d0, %p1; setp.eq.u32 %p1, %r2, 2; selp.b64 %d0, %d2, %d0, %p1;
        setp.eq.u32 %p1, %r2, 3; selp.b64 %d0, %d3, %d0, %p1; ld.b32 %r1, [%d0]; out %r1; st.b32 [%d0], %b;
        isspacep.shared %p1, %d0; out %p1; isspacep.local %p1, %d0; out %p1; isspacep.global %p1, %d0; out %p1;
        cvta.to.shared.u64 %d1, %d1; ld.shared.b32 %r1, [%d1]; out %r1;
        cvta.to.local.u64 %d2, %d2; ld.local.b32 %r1, [%d2]; out %r1; ld.b32 %r1, [%d3]; out %r1;""",
    "pack_and_unpack": """
        .reg .b8 %c<4>; mov.b64 %d1, {%a, %b}; out %d1; mov.b64 {%h0, %h1, %h2, %h3}, %d1; out %h0; out %h3;
        mov.b32 %r1, {%h2, %h1}; out %r1; mov.b64 {_, %r1}, %d1; out %r1; mov.b64 %d2, {%h3, %h0, %h1, %h1}; out %d2;
        mov.b32 {%c0, %c1, %c2, %c3}, %a; mov.b32 %r1, {%c3, %c1, %c0, %c2}; out %r1; mov.b16 %h4, {%c2, %c0}; out %h4;
        mov.b64 %d3, {%a, 7}; out %d3; mov.b32 %r1, 0f3FC00000; out %r1; mov.f32 %r1, -1.5e-3; out %r1;
        mov.f64 %d3, 0.1; out %d3; mov.s16 %h4, -2; out %h4; mov.pred %p1, 1; out %p1;""",
    "wide_registers": """
        .reg .b128 %q<2>; ld.global.b128 %q0, [%in]; mov.b128 {%d1, %d2}, %q0; out %d1; out %d2;
        mov.b128 %q1, {%d2, %d1}; st.global.b128 [%out + 32], %q1;""",
    "narrow_loads": "".join(
        f"ld.global.{kind} {register}, [%in + 6]; out {register};\n"
        for kind in ("s8", "u8", "b8", "s16", "u16", "b16")
        for register in ("%h1", "%r1", "%d1")
    )
    + """ld.global.s32 %d1, [%in]; out %d1; ld.global.u32 %d1, [%in]; out %d1;
        ld.global.v4.s8 {%r1, %r2, _, %r4}, [%in]; out %r1; out %r2; out %r4;
        ld.global.nc.v2.s16 {%r1, %r2}, [%in + 4]; out %r1; out %r2;
        st.global.u8 [%out + 241], %a; st.global.s16 [%out + 246], %d1; st.global.v2.u8 [%out + 250], {%a, %b};""",
    "initializers": """
        .global .align 4 .b8 bytes[8] = {1, 255, 3, 4, 0x80}; .const .align 4 .s16 shorts[2][2] = {{-1, 2}, {3, -4}};
        .const .f32 floats[] = {1.5, -0.1, 0f7F800000, 2.0}; .global .f64 pi = 0d400921FB54442D18;
        .global .u32 unset[4]; .global .u32 hidden[2] = {11, 12}; .global .u32 rows[2][2] = {{1}, {2}};
        .global .u64 pointers[2] = {generic(hidden), generic(hidden) + 4};
        --- and.b32 %r2, %t, 3; and.b32 %r3, %t, 1; ld.global.f64 %d1, [pi]; out %d1;
        mov.u64 %d0, bytes; mad.wide.u32 %d0, %r3, 4, %d0; ld.global.b32 %r1, [%d0]; out %r1;
        mov.u64 %d0, shorts; mad.wide.u32 %d0, %r2, 2, %d0; ld.const.s16 %r1, [%d0]; out %r1;
        cvta.const.u64 %d0, floats; mad.wide.u32 %d0, %r2, 4, %d0; ld.b32 %r1, [%d0]; out %r1;
        ld.global.u32 %r1, [unset + 12]; out %r1;
        mov.u64 %d0, rows; mad.wide.u32 %d0, %r2, 4, %d0; ld.global.b32 %r1, [%d0]; out %r1;
        mov.u64 %d0, pointers; mad.wide.u32 %d0, %r3, 8, %d0; ld.global.u64 %d0, [%d0]; ld.b32 %r1, [%d0]; out %r1;""",
    "cp_async_sizes": "mad.lo.u32 %r0, %t, 16, %tile; setp.lt.s32 %p1, %b, 0;\n"
    + "".join(
        f"""st.shared.v4.b32 [%r0], {{%b, %b, %b, %b}}; rem.u32 %r5, %a, {width + 1};
        cp.async.{cache}.shared.global [%r0], [%in + 16], {width}, {size}; cp.async.wait_all;
        ld.shared.v4.b32 {{%r1, %r2, %r3, %r4}}, [%r0]; out %r1; out %r2; out %r3; out %r4;
        """
        for cache, width in (("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16))
        for size in ("%r5", "%p1", "3")
    ),
    "bulk_copies": """
        .shared .align 8 .b64 full; setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [full], 4;
        fence.proxy.async; bar.sync 0; setp.ge.u32 %p1, %t, 4; @%p1 bra wait;
        mad.lo.u32 %r0, %t, 256, %tile; mad.lo.u32 %r2, %t, 48, 16;
        mbarrier.arrive.expect_tx.shared.b64 _, [full], %r2;
        cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%r0], [%in + 32], %r2, [full];
        wait: mbarrier.try_wait.parity.shared.b64 %p2, [full], 0; @!%p2 bra wait;
        ld.shared.b32 %r1, [tile + 772]; out %r1; @%p1 ret; fence.proxy.async;
        cp.async.bulk.global.shared::cta.bulk_group [%out + 16], [%r0], %r2;
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;""",
}
