# Model-written clauses, from which contracts.py puts together contracts to train on.
# {A} gives and {B} receives; {T} is what the contract is about, and {D} what it calls itself.
# A clause is "Heading|Text". The first sentence of each of a kind's clauses belongs in the summary.

definitions:
- '"{A}" means the person or legal entity named as such on the first page of this {D}, and its successors.'
- '"{B}" shall mean an individual or entity that accepts the terms and conditions of this {D}.'
- '"{T}" means the items described in Schedule A, in any form, together with any part or modification
  of them.'
- '"{T}" refers to everything that {A} makes available under this {D}, as shown by a notice attached to
  it.'
- '"{D}" shall mean this document, with its schedules and the terms for use set out in its numbered sections.'
- '"Affiliate" means any entity that controls a party, is controlled by it, or is under common control
  with it.'
- For the purposes of this definition, "control" means ownership of more than half of the voting shares
  of an entity.
- '"Business Day" means a day other than a Saturday, a Sunday or a public holiday.'
- '"Derived Material" shall mean any work that is based on the {T} and that amounts to an original work
  of authorship.'
- '"Effective Date" is the date on which the last party signs this {D}.'
- '"Intellectual Property Rights" means patents, copyright, trade marks and all similar rights, registered
  or not.'
- '"Owner" is whoever is named in the copyright notice of the {T}.'
- '"Third Party" means each individual or legal entity other than {A} and {B}.'
- '"Change" includes any addition to, deletion from or other revision of the {T} that is submitted to
  {A}.'
- In this {D} the singular includes the plural, and a reference to a statute includes any amendment of
  it.
notices:
- THIS FORM IS NOT LEGAL ADVICE, AND ITS PUBLISHER IS NOT A PARTY TO ANY {D} MADE WITH IT.
- THE PUBLISHER MAKES NO WARRANTY ABOUT THE INFORMATION IN THIS DOCUMENT AND DISCLAIMS ALL LIABILITY FOR
  ITS USE.
- PLEASE READ THESE TERMS CAREFULLY BEFORE YOU USE THE {T}.
- Anyone may copy this document word for word, but may not alter it.
- Version 3.1, last revised in March.
- Names of products are trademarks of their owners, and are used here only to identify them.
- This edition replaces all earlier editions, and may itself be changed without notice.
- Send corrections and comments to the address on the last page.
standard:
- Notices|Any notice under this {D} must be in writing and sent to the address that the other party last
  gave. A notice sent by post is deemed received on the second Business Day after posting.
- Governing Law|This {D} is governed by the laws of the place where {A} has its principal office, without
  regard to rules on conflict of laws. The courts of that place have exclusive jurisdiction over any dispute.
- Severability|If any provision of this {D} is held to be invalid or unenforceable, it shall be reformed
  only so far as is needed to make it enforceable. The remaining provisions continue in full force.
- Entire Agreement|This {D} is the entire agreement between the parties about the {T} and supersedes all
  earlier understandings. No amendment is binding unless both parties sign it.
- Waiver|No failure or delay by {A} in exercising a right under this {D} operates as a waiver of that
  right. A waiver of one breach is not a waiver of any later breach.
- Assignment|{B} may not assign this {D} or any right under it without the prior written consent of {A}.
  Any attempt to do so is void.
- Force Majeure|Neither party is liable for a delay caused by flood, fire, war or any other event beyond
  its reasonable control. The affected party shall tell the other promptly and resume performance as soon
  as it can.
- Disclaimer of Warranty|THE {T} IS PROVIDED AS IS, WITHOUT WARRANTY OF ANY KIND, EXPRESS OR IMPLIED,
  INCLUDING ANY WARRANTY OF MERCHANTABILITY OR FITNESS FOR A PARTICULAR PURPOSE. Some jurisdictions do
  not allow such exclusions, so they may not apply to {B}.
- Limitation of Liability|In no event shall {A} be liable to {B} for any indirect, special, incidental
  or consequential damages arising out of this {D} or the use of the {T}, even if advised of their possibility.
  Nothing in this section limits liability for death or personal injury.
- Indemnity|{B} shall defend and hold harmless {A} against any claim by a Third Party that results from
  a breach of this {D}. {A} shall give prompt notice of any such claim.
- Trademarks|This {D} does not grant any right to use the names, logos or service marks of {A}, except
  as needed to describe the origin of the {T}. No additional rights arise by implication or estoppel.
- Survival|The sections on liability, indemnity and governing law survive the termination of this {D}.
  Rights that accrued before termination are not affected.
- Counterparts|This {D} may be signed in any number of counterparts, each of which is an original. Headings
  are for convenience only and do not affect its meaning.
- Relationship of the Parties|Nothing in this {D} creates a partnership, joint venture or agency between
  {A} and {B}. No Third Party has any right to enforce its terms.
- Later Versions|The publisher may issue revised versions of this {D} from time to time, each with its
  own number. Unless {B} states otherwise, a later version does not apply to the {T} already received
  under the terms and conditions of this {D}.
- Records|Each party shall keep accurate records relating to the {T} for six years. On reasonable notice,
  the other party may inspect those records during business hours at its own cost.
- Disputes|The parties shall first try to settle any dispute by negotiation between their senior officers.
  If it is not settled within thirty days, either party may refer it to a single arbitrator.
- Compliance with Laws|Each party shall comply with all laws and regulations that apply to it in connection
  with this {D}. If a statute or court order makes compliance with a term impossible, that party must
  describe the limitation in writing.
- Submissions|Unless agreed otherwise in writing, any Change or suggestion that {B} sends to {A} is treated
  as part of the {T} under this {D}, with no further terms. Nothing here modifies any separate agreement
  between the parties.
- Remedies|If {B} fails to cure a breach within thirty days after notice, {A} may suspend its own performance.
  The remedies in this {D} are in addition to any others available at law.
kinds:
- names:
  - Software License
  - License
  - Licensor
  - You
  - Software
  clauses:
  - Grant of License|Subject to this {D}, {A} hereby grants {B} a worldwide, royalty-free, non-exclusive
    license to use, reproduce, modify and distribute the {T}. The grant takes effect on delivery.
  - Redistribution|{B} may distribute copies of the {T}, changed or unchanged, provided that each copy
    carries this {D} and the copyright notice. A fee may be charged for the medium.
- names:
  - Open Content Licence
  - Licence
  - Author
  - You
  - Work
  clauses:
  - Preamble|The purpose of this {D} is to let anyone copy, adapt and share the {T} while the {A} keeps
    the credit for it. It was drafted with printed matter in mind.
  - Grants|Each {A} grants {B} a perpetual, irrevocable right under copyright to publish, display, perform
    and prepare adaptations of the {T} in any medium. Moral rights are not affected.
- names:
  - Public Data License
  - License
  - Provider
  - Recipient
  - Database
  clauses:
  - Rights Granted|{A} hereby grants to {B} a no-charge, non-exclusive license to extract, use, sublicense
    and make available the {T} for any purpose. That includes commercial purposes.
  - Responsibilities|Any distribution of the {T}, including any modifications that {B} makes, must be
    under the terms of this {D}. {B} may add a notice of its own.
- names:
  - Dedication of Rights
  - Deed
  - Creator
  - Public
  - Material
  clauses:
  - Statement of Purpose|The intent of this document is to place the {T} in the public domain, so that
    everyone may reuse it freely. The reasons for doing so vary.
  - Dedication|To the fullest extent permitted by law, {A} hereby irrevocably waives and surrenders all
    copyright and related rights in the {T}. {A} does so knowingly.
- names:
  - Residential Lease
  - Lease
  - Landlord
  - Tenant
  - Premises
  clauses:
  - Lease of Premises|{A} agrees to let the {T} to {B} as a private home for a term of twelve months.
    The keys are handed over on the first day.
  - Rent|{B} shall pay rent of $1,450 a month, in advance, and a deposit of one month's rent. Payment
    is by bank transfer.
- names:
  - Mutual Non-Disclosure Agreement
  - Agreement
  - Discloser
  - Recipient
  - Confidential Information
  clauses:
  - Purpose|This {D} sets out the terms on which the parties will share {T} in order to evaluate a possible
    joint project. Neither is obliged to proceed.
  - Obligations|{B} agrees to keep the {T} secret for five years and to use it for no other purpose. Copies
    count as originals.
- names:
  - Consulting Agreement
  - Agreement
  - Consultant
  - Client
  - Services
  clauses:
  - Engagement|{B} hereby engages {A} to design and install a billing system, and {A} agrees to perform
    those {T} by 30 June. Work is done remotely.
  - Fees|In return, {B} will pay {A} a fixed fee of $48,000 in three instalments. Invoices must quote
    the order number.
- names:
  - Contract of Employment
  - Contract
  - Employer
  - Employee
  - Duties
  clauses:
  - Position|{A} employs {B} as a full-time laboratory technician from 1 September, for an indefinite
    period. The place of work may change.
  - Salary|{B} will receive a salary of 34,000 pounds a year and 25 days of paid holiday. It is reviewed
    each April.
- names:
  - Sale and Purchase Agreement
  - Agreement
  - Seller
  - Buyer
  - Goods
  clauses:
  - Sale|{A} agrees to sell, and {B} agrees to buy, two hundred tonnes of milling wheat on the terms of
    this {D}. Weights are taken at loading.
  - Price and Delivery|The price is 61,000 euros, payable within 30 days after the {T} are delivered.
    Risk passes on unloading.
- names:
  - Loan Agreement
  - Agreement
  - Lender
  - Borrower
  - Loan
  clauses:
  - The Loan|{A} will lend {B} the sum of $250,000 to buy equipment for its bakery. It is drawn in one
    amount.
  - Repayment|{B} promises to repay the {T} over five years, with interest at 6% a year. Interest accrues
    daily.
- names:
  - Terms of Service
  - Agreement
  - Company
  - Customer
  - Service
  clauses:
  - Scope|These terms govern the use of the {T}, which lets {B} store and share files online. Other products
    have their own terms.
  - Access|{A} grants {B} a limited, non-transferable right to use the {T} for as long as the subscription
    is paid. Accounts are personal.
- names:
  - Household Insurance Policy
  - Policy
  - Insurer
  - Insured
  - Property
  clauses:
  - Cover|This {D} covers loss of or damage to the {T} caused by fire, storm or theft during the year
    of insurance. Outbuildings are listed separately.
  - Payment of Claims|{A} will pay the cost of repair or replacement, up to 300,000 pounds, if {B} has
    paid the premium. Receipts may be requested.
