app_name = "simplify"
urlpatterns: list = []
