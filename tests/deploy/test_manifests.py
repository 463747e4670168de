"""The Compose files and manifests, as their own clients read them, against the real server."""

import json
import os
import subprocess

import pytest
import urllib3
import yaml

from processes import ROOT, require


def output(*command, **options):
    return subprocess.check_output(command, cwd=ROOT, text=True, **options)


@pytest.fixture(scope="module")
def manifests():
    text = output(require("kubectl"), "kustomize", "docker/kubernetes")
    return {document["kind"]: document for document in yaml.safe_load_all(text)}


def test_selectors_and_the_image_tag_fit_the_pods(manifests):
    pod = manifests["Deployment"]["spec"]["template"]
    labels = pod["metadata"]["labels"]
    assert manifests["Service"]["spec"]["selector"] == labels
    assert manifests["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"] == labels
    assert pod["spec"]["containers"][0]["image"] == "cornerd:your-tag"


def test_probes_variables_and_the_scaling_metric_exist(manifests, url, binary):
    container = manifests["Deployment"]["spec"]["template"]["spec"]["containers"][0]
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        assert urllib3.request("GET", url + container[probe]["httpGet"]["path"]).status == 200

    usage = output(binary, "serve", "--help")
    for variable in container["env"]:
        assert "--" + variable["name"].removeprefix("CORNERD_").lower().replace("_", "-") in usage

    metric = manifests["HorizontalPodAutoscaler"]["spec"]["metrics"][0]["pods"]["metric"]["name"]
    assert f"# TYPE {metric} gauge" in urllib3.request("GET", f"{url}/metrics").data.decode()


def test_the_pod_monitor_finds_the_metrics_but_is_not_applied_by_default(manifests, url):
    monitor = yaml.safe_load((ROOT / "docker/kubernetes/pod-monitor.yaml").read_text())
    assert monitor["kind"] not in manifests
    pod = manifests["Deployment"]["spec"]["template"]
    assert monitor["spec"]["selector"]["matchLabels"] == pod["metadata"]["labels"]
    (endpoint,) = monitor["spec"]["podMetricsEndpoints"]
    assert endpoint["port"] in [port["name"] for port in pod["spec"]["containers"][0]["ports"]]
    assert b"# TYPE cornerd_" in urllib3.request("GET", url + endpoint["path"]).data


@pytest.mark.parametrize(
    ("release", "image", "architecture"),
    [
        ("r36.4.3", "l4t-jetpack:r36.4.0", 87),
        ("r36.3", "l4t-jetpack:r36.3.0", 87),
        ("r38.2.1", "cuda:13.0.0-devel-ubuntu24.04", 110),
    ],
)
def test_a_jetson_gets_its_toolkit_and_architecture(tmp_path, release, image, architecture):
    (tmp_path / "docker").write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / "docker").chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.defpath}"}
    arguments = output("docker/build-jetson", release, env=environment)
    assert f"/{image} " in arguments
    assert f"CUDA_ARCHS={architecture} " in arguments


def test_compose_runs_the_replicas_that_the_proxy_names():
    files = ("-f", "docker/compose.yaml", "-f", "docker/compose.gpu.yaml")
    project = json.loads(output(require("docker-compose"), *files, "config", "--format", "json"))
    services = project["services"]
    assert all(service["read_only"] for service in services.values())
    replicas = services.keys() - {"proxy"}
    assert replicas == services["proxy"]["depends_on"].keys()
    for name in replicas:
        assert f"server {name}:8080" in (ROOT / "docker/nginx.conf").read_text()
        device = services[name]["deploy"]["resources"]["reservations"]["devices"][0]
        assert device["capabilities"] == ["gpu"]
