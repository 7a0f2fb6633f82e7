def argue(result, draft):
    pass
