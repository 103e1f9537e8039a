app_name = "staging"
urlpatterns: list = []
