"""What Prometheus can read. Each app has a registry of its own."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter("bertcl_requests", "Responses sent.", ["route", "status"], registry=registry)
        self._seconds = Histogram("bertcl_request_seconds", "Time to a good response.", ["route"], registry=registry)
        self.queue = Gauge("bertcl_queue_requests", "Requests that hold a place in the queue.", registry=registry)
        self.batches = Histogram(
            "bertcl_batch_items", "Items in each batch.", buckets=[2**n for n in range(9)], registry=registry
        )
        self.answers = Counter("bertcl_answers", "Items answered.", ["domain"], registry=registry)
        self.revision = Gauge("bertcl_revision", "The revision that is being served.", registry=registry)
        self.stale = Gauge("bertcl_stale", "1 while the folder's revision cannot be taken up.", registry=registry)

    def responded(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        if status < 400:  # Refusals are instant, and would make an overloaded server look fast.
            self._seconds.labels(route).observe(seconds)
