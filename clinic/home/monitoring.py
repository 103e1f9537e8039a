from clinic.web.middleware import Handler


def measure_requests(get_response: Handler) -> Handler:
    return get_response
