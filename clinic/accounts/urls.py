from django.urls import path

from clinic.accounts.views import account, audit, entrance, users

app_name = "accounts"
urlpatterns = [
    path("sign-in/", entrance.sign_in, name="sign_in"),
    path("sign-in/continue/", entrance.continue_sign_in, name="continue_sign_in"),
    path("sign-out/", entrance.sign_out, name="sign_out"),
    path("session/", entrance.session, name="session"),
    path("language/", entrance.set_language, name="language"),
    path("welcome/<str:token>/", entrance.first_admin, name="first_admin"),
    path("account/", account.account, name="account"),
    path("account/password/", account.change_password, name="change_password"),
    path("account/second-factor/", account.add_second_factor, name="add_second_factor"),
    path("account/second-factor/remove/", account.remove_second_factor, name="remove_second_factor"),
    path("account/recovery-codes/", account.recovery_codes, name="recovery_codes"),
    path("users/", users.users, name="users"),
    path("users/new/", users.new_user, name="new_user"),
    path("users/<int:user_id>/", users.edit_user, name="edit_user"),
    path("users/<int:user_id>/password/", users.reset_password, name="reset_password"),
    path("users/<int:user_id>/second-factor/", users.reset_second_factor, name="reset_second_factor"),
    path("users/<int:user_id>/unlock/", users.unlock, name="unlock"),
    path("audit/", audit.entries, name="audit"),
    path("audit/export/", audit.download, name="export_audit"),
]
