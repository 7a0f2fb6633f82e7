"""What a statement makes of a finding in its stored form."""


def claim_of(statement, stored):
    return statement.claim(statement.read_finding(stored))


def described(statement, stored):
    return statement.describe(statement.read_finding(stored))
