import onnxruntime

from holoqa import Reader


def test_telemetry_is_off_before_any_model_is_loaded(monkeypatch):
    """The calls are watched, since a process with telemetry on would report to Microsoft."""
    calls = []

    def watch(name):
        real = getattr(onnxruntime, name)
        monkeypatch.setattr(onnxruntime, name, lambda *a, **k: calls.append(name) or real(*a, **k))

    watch("disable_telemetry_events")
    watch("InferenceSession")
    Reader.load()
    assert calls[:2] == ["disable_telemetry_events", "InferenceSession"]
