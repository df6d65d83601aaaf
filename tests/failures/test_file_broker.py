"""What a full disk or a power cut leaves in the queue's folder stops no worker."""

from tests.support.samples import json_lines, run_events, start_upload, wait_for_upload


def test_empty_files_in_the_queue_stop_no_worker(start_server, tmp_path):
    queue = tmp_path / "store" / "queue"
    queue.mkdir(parents=True)
    for name in ("lineage-viewer.exchange", ".exchange", "1_cut.lineage-viewer.msg"):
        (queue / name).touch()
    server = start_server(data_dir=queue.parent)
    upload = wait_for_upload(server, start_upload(server, {"a.jsonl": json_lines(run_events(2))}))
    assert (upload["state"], upload["report"]["new"]) == ("done", 2)
    assert not (queue / "1_cut.lineage-viewer.msg").exists()
    assert "Traceback" not in server.output
