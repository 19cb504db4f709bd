import pacbayes_toolkit as pb
@pb.hookimpl
def pacbayes_register_models():
    return []
