from clinic.api.operations import route
from clinic.api.v1 import account, conversions, jobs, records, review, sharing, uploads, vocabularies

VOCABULARY = "vocabularies/<id:vocabulary_id>/"
UPLOAD = "uploads/<id:upload_id>/"

urlpatterns = [
    route("me/", get=account.me),
    route("schema/", get=account.schema),
    route(VOCABULARY + "convert/", post=conversions.convert),
    route("conversions/<id:conversion_id>/", get=conversions.conversion),
    route("uploads/", get=uploads.uploads, post=uploads.create_upload),
    route(UPLOAD, get=uploads.upload, delete=uploads.delete_upload),
    route(UPLOAD + "import/", post=uploads.import_upload),
    route(UPLOAD + "cleared/", put=uploads.clear_upload),
    route(UPLOAD + "records/", get=records.records),
    route(UPLOAD + "exports/<slug:table>/", post=records.export, get=records.last_export),
    route("sharing/<slug:kind>/<id:holding_id>/", get=sharing.sharing, put=sharing.share),
    route("vocabularies/", get=vocabularies.vocabularies, post=vocabularies.create_vocabulary),
    route(VOCABULARY + "terms/", get=vocabularies.terms, post=vocabularies.create_term),
    route(VOCABULARY + "terms/<id:term_id>/", patch=vocabularies.change_term),
    route(VOCABULARY + "sheets/", post=vocabularies.upload_sheet),
    route("vocabulary-sheets/<id:sheet_id>/", get=vocabularies.sheet),
    route("vocabulary-sheets/<id:sheet_id>/apply/", post=vocabularies.apply_sheet),
    route("vocabulary-sheets/<id:sheet_id>/undo/", post=vocabularies.withdraw_pairs),
    route(VOCABULARY + "queue/", get=review.queue),
    route(VOCABULARY + "queue/next/", post=review.next_term),
    route(VOCABULARY + "queue/step/", post=review.step),
    route(VOCABULARY + "queue/decide/", post=review.decide),
    route(VOCABULARY + "queue/undo/", post=review.undo),
    route(VOCABULARY + "mapping/", get=review.mapping),
    route(VOCABULARY + "coverage/", get=review.coverage),
    route("jobs/", get=jobs.jobs),
    route("jobs/<id:job_id>/", get=jobs.job),
    route("jobs/<id:job_id>/cancel/", post=jobs.cancel_job),
    route("jobs/<id:job_id>/retry/", post=jobs.retry_job),
]
