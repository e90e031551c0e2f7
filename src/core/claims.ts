import { visibleText } from "./markdown/issue-body.js";

const REFERENCE = String.raw`(?:https?:\/\/[^\s/]{1,200}\/([\w.-]{1,100}\/[\w.-]{1,100})\/issues\/|([\w.-]{1,100}\/[\w.-]{1,100})?#|GH-)(\d{1,9})\b`;
const KEYWORD = String.raw`\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)\b[\s:*_[]{0,6}(?:issue )?`;
/** GitHub closes only the first of a list, but its author means them all. */
const CLAIM = new RegExp(`${KEYWORD}${REFERENCE}(?:(?:,? and |, ?| & | )${REFERENCE}){0,20}`, "gi");

/**
 * Whether a pull request says that it fixes an issue: with a closing keyword in its text, or by naming the issue in
 * its title. `repository` is owner/name.
 */
export function claimsIssue(pull: { title: string; body: string }, repository: string, issue: number): boolean {
  const names = (text: string): boolean =>
    [...text.matchAll(new RegExp(REFERENCE, "gi"))].some(
      ([, inAddress, before, number]) =>
        Number(number) === issue && (inAddress ?? before ?? repository).toLowerCase() === repository.toLowerCase(),
    );
  const claims = (text: string): boolean => text.match(CLAIM)?.some(names) ?? false;
  // A template's example stands in an HTML comment. Only the few texts that match at all are parsed.
  return names(pull.title) || (claims(pull.body) && claims(visibleText(pull.body)));
}
