"""Serve an entrant's home page, and take uploads from the browser and from `arena submit`."""

import os

import flask

from arena.common import times
from arena.common.limits import MB
from arena.competition import uploads
from arena.competition.site_messages import API, AccountResponse, UploadResponse
from arena.competition.uploads import SentFile
from arena.entries.languages import LANGUAGES
from arena.services.site_log import log
from arena.store.competition_records import UNCHECKED
from arena.web import upload_status
from arena.web.access import Access, Routes
from arena.web.request_context import RequestContext, json_response, redirect, wants_json

BLUEPRINTS = browser, api = Routes("entrant", Access.ENTRANT), Routes("api", Access.PROGRAM, API)


@browser.get("/me")
def home(context: RequestContext) -> flask.Response:
    statuses = upload_status.load_all(context, context.owner)
    return context.render(
        "me.html",
        allowance=context.allowance(context.member),
        statuses=statuses,
        check=upload_status.load_check(context, statuses[0].upload) if statuses else None,
        languages=LANGUAGES,
        too_large=uploads.too_large_message(context.config.terms),
    )


@browser.post("/me/uploads")
def upload_from_browser(context: RequestContext) -> flask.Response:
    files = []
    for each in flask.request.files.getlist("files"):
        size = each.stream.seek(0, os.SEEK_END)
        each.stream.seek(0)
        files.append(SentFile(each.filename or "", each.stream, size))
    response = _accept(context, files)
    return response if wants_json() else redirect("/me")


@api.get("/me")
def account(context: RequestContext) -> flask.Response:
    """Report whether an upload would be accepted. Record a refusal, as the client stops here."""
    terms, refusal = context.config.terms, context.allowance(context.member).find_refusal()
    if refusal:
        uploads.record_refusal(context.db, context.member, str(refusal))
    limit = terms.upload_mb * MB, uploads.too_large_message(terms)
    return json_response(AccountResponse(context.owner.name, str(refusal or ""), *limit))


@api.post("/uploads")
def upload_from_program(context: RequestContext) -> flask.Response:
    name, size = flask.request.args.get("name", "bot.zip"), flask.request.content_length or 0
    return _accept(context, [SentFile(name, flask.request.stream, size)])


@api.get("/uploads/<int:number>")
def describe_upload(context: RequestContext, number: int, code: int = 200) -> flask.Response:
    upload, _, message = upload_status.load(context, number)
    check = None if upload.state == "withdrawn" else context.db.get_check(upload)
    at = times.format_with_offset(context.local_time(upload.at))
    done = upload.state not in UNCHECKED
    return json_response(UploadResponse(number, at, done, message, check), code)


def _accept(context: RequestContext, files: list[SentFile]) -> flask.Response:
    upload = uploads.accept(context.allowance(context.member), files)
    log.info(f"{context.member.name} has sent upload {upload.number}.")
    return describe_upload(context, upload.number, 201)
