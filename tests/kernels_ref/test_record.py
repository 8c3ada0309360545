"""What can be checked of the recorder without a GPU."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import mmaviz
from kernels_ref import driver, families, record, references
from kernels_ref.case import load, save
from mmaviz.isa.catalogue import catalogue
from tests import recordings


class BlankGpu:
    """A card that computes nothing, which the recorder must notice."""

    name, arch, cuda_version = "Blank", "sm_90", 13000

    def launch(self, image, kernel, inputs, result, blocks, threads):
        return result


def test_no_driver_gives_one_line(monkeypatch, capsys):
    monkeypatch.setattr(driver, "LIBRARY", "libabsent.so")
    assert record.main([]) == 2
    assert capsys.readouterr().err.splitlines() == [
        "The recorder needs an NVIDIA GPU and its driver, but libabsent.so is not installed."
    ]


def test_a_mismatch_is_named_saved_and_fails_the_run(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(record, "Gpu", BlankGpu)
    assert record.main(["movmatrix", "--trials", "3", "--save", str(tmp_path / "card.npz")]) == 1
    assert "MISMATCH movmatrix.sync.aligned.m8n8.trans.b16: 3 bits" in capsys.readouterr().out
    assert [len(case.result) for case in load(tmp_path / "card.npz")] == [3]


def test_one_wrong_bit_is_a_mismatch():
    case = recordings.cases("probes.npz")[0]
    spoilt = case.result.copy()
    spoilt[1, 31, 0] ^= 1
    assert replace(case, result=spoilt).wrong_trials(recordings.ARCH) == [1]


def test_saving_keeps_everything(tmp_path):
    cases = recordings.cases("probes.npz")
    save(tmp_path / "copy.npz", cases, "a card")
    for case, copy in zip(cases, load(tmp_path / "copy.npz"), strict=True):
        np.testing.assert_equal(vars(copy), vars(case))


def test_every_form_before_blackwell_has_probes_whose_inputs_the_model_takes():
    assert all(type(form) in families.PROBES for form in catalogue() if min(form.targets) < 100)
    for form in families.sample(catalogue(), seed=1):
        for case in (probe.case for probe in families.probes(form, seed=1, trials=1)):
            modelled = mmaviz.instruction(form.name).execute(**case.inputs, **case.options)
            assert (modelled.shape, modelled.dtype) == (case.result.shape, case.result.dtype)


@pytest.mark.skipif(not shutil.which("ptxas"), reason="no ptxas")
def test_ptxas_assembles_every_probe(tmp_path):
    for form in families.sample(catalogue(90), seed=1):
        (tmp_path / "probe.ptx").write_text(next(families.probes(form, seed=1, trials=1)).ptx("sm_90"))
        subprocess.run(["ptxas", "-arch=sm_90a", "-O0", "probe.ptx", "-o", "probe.cubin"], cwd=tmp_path, check=True)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
@pytest.mark.parametrize("reference", references.REFERENCES, ids=lambda reference: reference.kernel)
def test_nvcc_compiles_each_reference_kernel(reference):
    assert reference.kernel.encode() in references.compile_cubin(reference.source, "sm_80")
