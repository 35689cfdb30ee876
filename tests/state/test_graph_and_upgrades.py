from gitflow_state import __version__


def submission(project, kind="product", **evidence):
    request = project.wf("graph", "request", "--kind", kind)["request"]
    return {"request": request, "evidence": {"provider": "indexer", "status": "ready", **evidence}}


def test_a_binding_keeps_the_one_before_it_and_no_local_path(project):
    project.wf("graph", "bind", "--stdin", stdin=submission(project, nodes=1))
    first = project.show("GRAPH-product")
    project.wf(
        "graph", "bind", "--stdin", "--expected-revision", "1", stdin=submission(project, nodes=2)
    )
    second = project.show("GRAPH-product")
    assert second["previous"]["evidenceHash"] == first["evidenceHash"] != second["evidenceHash"]
    assert (
        str(project.path) not in str(second)
        and project.wf("graph", "status")["workflow"]["status"] == "missing"
    )
    project.wf("graph", "bind", "--stdin", stdin=submission(project, "workflow"))
    assert (
        all(one["current"] for one in project.wf("graph", "status").values())
        and project.wf("doctor")["ok"]
    )


def test_a_changed_request_and_malformed_evidence_are_refused(project):
    early = submission(project)
    project.merged()
    assert (
        project.refused("graph", "bind", "--stdin", stdin=early)["code"] == "graph_request_changed"
    )
    for given, cause in (
        ({"request": early["request"]}, "evidence"),
        (submission(project, status="busy"), "status"),
    ):
        assert (
            cause in project.refused("graph", "bind", "--stdin", stdin=given, status=2)["message"]
        )


def test_a_code_aware_plan_warns_without_a_current_graph_and_goes_on(project):
    project.started(graphUse="code-aware")
    assert "graph is missing" in project.next()["warnings"][0]
    project.wf("graph", "bind", "--stdin", stdin=submission(project))
    assert project.next()["warnings"] == []
    project.commit({"src/a": "a"})
    assert (
        "graph is stale" in project.next()["warnings"][0]
        and project.follow()[-1]["action"] == "idle"
    )


def test_the_handshake_gives_versions_running_steps_and_capabilities(project):
    task = project.started()
    answer = project.wf("gateway", "handshake")
    assert (answer["packageVersion"], answer["protocolVersion"], answer["stateSchemaVersion"]) == (
        __version__,
        1,
        2,
    )
    assert answer["projectId"] == project.show(task)["projectId"]
    assert [(one["id"], one["step"]) for one in answer["runningSteps"]] == [(task, "S1")]
    assert {"task-knowledge-rebind-v1", "milestone-human-final-gate-v1"} <= set(
        answer["capabilities"]
    )


def test_a_pinned_version_stops_every_write_but_moving_the_pin(project):
    project.refused("policy", "set", "toolVersion", ">=1", status=2)
    project.approve(project.wf("policy", "set", "toolVersion", "99.0.0"))
    for command in (("gateway", "handshake"), ("task", "new", "X")):
        assert project.refused(*command, status=4)["code"] == "tool_version_mismatch"
    project.approve(project.wf("policy", "set", "toolVersion", __version__))
    assert project.wf("gateway", "handshake")["pinnedVersion"] == __version__
