"""Sites that are never decrypted and never recorded: money, sign-in, health, government, mail and passwords.

The names are model-labelled. The `tunnel` setting adds more.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from learner.urls import parse_typed_url, site_of

_BANKS = """
    chase.com bankofamerica.com wellsfargo.com citi.com citibank.com capitalone.com usbank.com pnc.com truist.com
    td.com tdbank.com ally.com discover.com americanexpress.com schwab.com fidelity.com vanguard.com etrade.com
    morganstanley.com ml.com robinhood.com sofi.com chime.com usaa.com navyfederal.org regions.com 53.com key.com
    huntington.com citizensbank.com synchrony.com marcus.com interactivebrokers.com tiaa.org creditkarma.com
    rbc.com rbcroyalbank.com scotiabank.com bmo.com cibc.com desjardins.com tangerine.ca wealthsimple.com
    hsbc.com hsbc.co.uk barclays.co.uk barclays.com lloydsbank.com natwest.com rbs.co.uk halifax.co.uk
    halifax-online.co.uk santander.co.uk santander.com nationwide.co.uk tsb.co.uk firstdirect.com monzo.com
    starlingbank.com revolut.com n26.com wise.com ing.com ing.nl ing.de rabobank.nl abnamro.nl bunq.com
    deutsche-bank.de commerzbank.de sparkasse.de dkb.de comdirect.de postbank.de bnpparibas.com bnpparibas.net
    mabanque.bnpparibas credit-agricole.fr societegenerale.fr labanquepostale.fr boursobank.com creditmutuel.fr
    bbva.com bbva.es caixabank.es bancosantander.es unicredit.it intesasanpaolo.com ubs.com postfinance.ch
    nordea.com nordea.fi swedbank.se seb.se handelsbanken.se dnb.no danskebank.dk aib.ie kbc.be pkobp.pl mbank.pl
    commbank.com.au westpac.com.au anz.com anz.com.au nab.com.au dbs.com.sg ocbc.com uob.com.sg sc.com
    hdfcbank.com icicibank.com axisbank.com sbi.co.in onlinesbi.sbi kotak.com mufg.jp smbc.co.jp mizuhobank.co.jp
    icbc.com.cn ccb.com boc.cn itau.com.br bradesco.com.br bb.com.br nubank.com.br standardbank.co.za fnb.co.za
    coinbase.com kraken.com binance.com plaid.com intuit.com equifax.com experian.com transunion.com
"""
_PAYMENT = """
    paypal.com paypalobjects.com venmo.com stripe.com stripe.network adyen.com braintreegateway.com checkout.com
    squareup.com cash.app klarna.com affirm.com afterpay.com worldpay.com authorize.net cybersource.com mollie.com
    cardinalcommerce.com arcot.com visa.com mastercard.com zellepay.com alipay.com paytm.com razorpay.com
    mercadopago.com westernunion.com payoneer.com skrill.com shop.app wallet.google.com
"""
_SIGN_IN = """
    microsoftonline.com msauth.net msftauth.net b2clogin.com appleid.apple.com idmsa.apple.com okta.com
    oktacdn.com auth0.com onelogin.com duosecurity.com pingidentity.com pingone.com amazoncognito.com id.me
    authy.com yubico.com bankid.com bankid.no mitid.dk digid.nl itsme-id.com myaccount.google.com
"""
_HEALTH = """
    mychart.com mychart.org kp.org kaiserpermanente.org uhc.com myuhc.com optum.com aetna.com cigna.com anthem.com
    humana.com bcbs.com cvs.com caremark.com walgreens.com express-scripts.com goodrx.com labcorp.com
    questdiagnostics.com athenahealth.com followmyhealth.com healow.com zocdoc.com teladoc.com teladochealth.com
    onemedical.com betterhelp.com talkspace.com plannedparenthood.org 23andme.com nhs.uk patientaccess.com
    doctolib.fr doctolib.de ameli.fr tk.de aok.de 1177.se sundhed.dk helsenorge.no kanta.fi
"""
_GOVERNMENT = """
    canada.ca gc.ca europa.eu bund.de elster.de admin.ch overheid.nl belastingdienst.nl belgium.be service-public.fr
    skatteverket.se skat.dk borger.dk altinn.no suomi.fi revenue.ie inps.it gosuslugi.ru
"""
_MAIL = """
    gmail.com outlook.com outlook.live.com outlook.office.com outlook.office365.com hotmail.com icloud.com proton.me
    protonmail.com tuta.com tutanota.com fastmail.com hey.com posteo.de mailbox.org runbox.com e.mail.ru
    navigator.gmx.net navigator.web.de
"""
_PASSWORDS = """
    1password.com 1password.eu 1password.ca bitwarden.com bitwarden.eu lastpass.com dashlane.com keepersecurity.com
    nordpass.com roboform.com enpass.io passwords.google.com
"""
BUILT_IN = frozenset((_BANKS + _PAYMENT + _SIGN_IN + _HEALTH + _GOVERNMENT + _MAIL + _PASSWORDS).split())

# No list holds every credit union or clinic, but their hosts are named alike.
_SUFFIX = re.compile(r"(?:^|\.)(?:gov|mil|bank|insurance|(?:gov|gouv|gob|govt|go|gv|mil|bank|nhs)\.[a-z]{2})$")
_SUBDOMAINS = frozenset(
    """login logon signin sso auth oauth idp accounts account pay payment payments checkout banking onlinebanking
    netbank ebanking mail webmail mychart patient patients patientportal vault""".split()  # noqa: SIM905
)
_BANK_NAME = re.compile(r"^(?:bank|banque|banco|banca)(?:of|[-.])|(?:bank|banking|creditunion|sparkasse)\.")


class SensitiveSites:
    def __init__(self, extra: Iterable[str] = ()) -> None:
        typed = (parse_typed_url(name.strip().removeprefix("*.")) for name in extra)
        self._names = BUILT_IN | {url.hostname.removeprefix("www.") for url in typed if url}
        self.covers = lru_cache(maxsize=4096)(self._covers)

    def _covers(self, host: str) -> bool:
        host = host.lower().rstrip(".")
        labels = host.split(".")
        site = site_of(host)
        return bool(
            any(".".join(labels[start:]) in self._names for start in range(len(labels)))
            or _SUFFIX.search(host)
            or _BANK_NAME.search(site)
            or (host != site and labels[0] in _SUBDOMAINS)
        )
