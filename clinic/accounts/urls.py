from django.urls import path

from clinic.accounts import views

app_name = "accounts"
urlpatterns = [
    path("sign-in/", views.sign_in, name="sign_in"),
    path("sign-out/", views.sign_out, name="sign_out"),
    path("language/", views.set_language, name="language"),
    path("welcome/<str:token>/", views.first_admin, name="first_admin"),
    path("password/", views.change_password, name="change_password"),
    path("users/", views.users, name="users"),
    path("users/new/", views.new_user, name="new_user"),
    path("users/<int:user_id>/", views.edit_user, name="edit_user"),
    path("users/<int:user_id>/password/", views.reset_password, name="reset_password"),
]
