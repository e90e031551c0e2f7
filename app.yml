# The manifest from which the GitHub App is created.
name: Fix-Me
description: Label an issue fix-me; get a pull request with a bug report, a patch, measured proof and the bill.
public: false

default_events:
  - issues
  - issue_comment
  - pull_request
  - pull_request_review
  - pull_request_review_comment
  - push
  - check_run
  - workflow_run
  - status

# Workflows is left out on purpose, so that no patch can change what runs with the repository's secrets.
default_permissions:
  actions: read # read a job's log, and see whether workflows have ended
  checks: write # show the verdict and errors in the settings file; see how CI ended
  contents: write # fetch the code and push the fix's branch
  issues: write # read the issue and comment on it
  metadata: read # check that whoever applied the label may write
  pull_requests: write # open the pull request, ask for a review and answer it
  statuses: read # see how CI outside Actions ended
